package e2b

import (
	"encoding/binary"
	"encoding/json"
	"net/http"
	"strings"
	"sync"
	"time"
)

// The SDK speaks Connect with JSON. A unary call is a plain POST, and a stream's
// messages each follow a byte of flags and four of length.
const (
	streamType = "application/connect+json"
	frameHead  = 5
	// endFlag marks a stream's last frame, which holds any error.
	endFlag = 2

	// maxStreams bounds the commands and watches that one sandbox's callers follow.
	maxStreams = 256
	// pingEvery is well within the five minutes after which Node gives up on a silent reply.
	pingEvery = 30 * time.Second
)

func (c *call) hasType(mediaType string) bool {
	given, _, _ := strings.Cut(c.r.Header.Get("Content-Type"), ";")
	return strings.EqualFold(strings.TrimSpace(given), mediaType)
}

func (c *call) isStream() bool { return c.hasType(streamType) }

func unary[In any](handle func(*call, In) (object, error)) func(*call) error {
	return func(c *call) error {
		if !c.hasType("application/json") {
			return errUnsupported("Connect's calls in any format but JSON")
		}
		var in In
		if err := c.readJSON(&in); err != nil {
			return err
		}
		out, err := handle(c, in)
		if err != nil {
			return err
		}
		return c.reply(http.StatusOK, out)
	}
}

func streaming[In any](handle func(*call, In) error) func(*call) error {
	return func(c *call) error {
		if !c.isStream() {
			return errUnsupported("Connect's streams in any format but JSON")
		}
		release, err := c.streams.take(c.box.ID, "streams")
		if err != nil {
			return err
		}
		defer release()
		data, err := c.readBody()
		if err != nil {
			return err
		}
		if len(data) < frameHead || data[0] != 0 || int64(binary.BigEndian.Uint32(data[1:])) != int64(len(data)-frameHead) {
			return errInvalid("the request is not one uncompressed message").Hintf("Use E2B's SDK.")
		}
		var in In
		if err := decode(data[frameHead:], &in); err != nil {
			return err
		}
		if err := handle(c, in); err != nil {
			return err
		}
		_ = c.sendFrame(endFlag, object{})
		return nil
	}
}

// send fails only if the caller has left.
func (c *call) send(message object) error {
	if c.sendFrame(0, message) != nil {
		return errInvalid("the stream was not read to its end").Hintf("Connect again.")
	}
	return nil
}

func (c *call) sendFrame(flags byte, message object) error {
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	c.sending.Lock()
	defer c.sending.Unlock()
	if !c.begun {
		c.begun = true
		c.w.Header().Set("Content-Type", streamType)
	}
	if _, err := c.w.Write(append(binary.BigEndian.AppendUint32([]byte{flags}, uint32(len(data))), data...)); err != nil {
		return err
	}
	return c.control.Flush()
}

// keepAlive sends a message now and then, until stop has returned.
func (c *call) keepAlive(message object) (stop func()) {
	done := make(chan struct{})
	var pinging sync.WaitGroup
	pinging.Go(func() {
		for ticks := time.Tick(pingEvery); ; {
			select {
			case <-ticks:
				_ = c.send(message)
			case <-done:
				return
			}
		}
	})
	return func() {
		close(done)
		pinging.Wait()
	}
}
