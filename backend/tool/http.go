package tool

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/net/http/httpguts"
)

const revisionHeader = "Mcp-Protocol-Version"

// endpoint adds to each request what the SDK is never shown, so that none of its errors can quote it.
type endpoint struct {
	url    *url.URL
	header http.Header
	// revision is the one that was agreed on. Behind a [tap], the SDK's transport does not learn it.
	revision atomic.Pointer[string]
}

func (e *endpoint) open(s spec, keys map[string]string) (_ mcp.Transport, err error) {
	if e.url, err = url.Parse(s.URL); err != nil {
		return nil, errors.New("its URL is malformed")
	}
	e.header = http.Header{}
	for _, line := range s.Headers {
		name, value, _ := strings.Cut(line, ": ")
		value = placeholder().ReplaceAllStringFunc(value, func(found string) string { return keys[strings.Trim(found, "{}")] })
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("a secret in the header %s holds a line break or a control character", name)
		}
		e.header.Add(name, value)
	}
	return &mcp.StreamableClientTransport{
		Endpoint: e.url.Scheme + "://" + e.url.Host, HTTPClient: &http.Client{Transport: e},
		// A retry only resumes an answer. It never sends a call again.
		MaxRetries: 2, DisableStandaloneSSE: true, MaxEventSize: maxMessage,
	}, nil
}

func (e *endpoint) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL = e.url
	for name, values := range e.header {
		request.Header[name] = values
	}
	if revision := e.revision.Load(); revision != nil && request.Header.Get(revisionHeader) == "" {
		request.Header.Set(revisionHeader, *revision)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	switch {
	case err != nil:
		return nil, err
	case response.StatusCode/100 == 3:
		_ = response.Body.Close()
		return nil, errors.New("it redirects, and keys follow no redirect")
	case response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream"):
		response.Body = http.MaxBytesReader(nil, response.Body, maxMessage)
	}
	return response, nil
}

func (e *endpoint) noteRevision(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		result, err := next(ctx, method, request)
		if agreed, ok := result.(*mcp.InitializeResult); ok && err == nil {
			e.revision.Store(&agreed.ProtocolVersion)
		}
		return result, err
	}
}
