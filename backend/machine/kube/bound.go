package kube

import (
	"fmt"
	"io"
	"net/http"
)

// maxAnswer holds a list of all of a machine's pods several times over. A watch that reaches it begins again.
const maxAnswer = 64 * mib

// bounded fails an answer of more than most bytes, which client-go would read whole.
type bounded struct {
	next http.RoundTripper
	most int64
}

func (b bounded) RoundTrip(r *http.Request) (*http.Response, error) {
	answer, err := b.next.RoundTrip(r)
	if err == nil && answer.Body != nil {
		answer.Body = &boundedBody{ReadCloser: answer.Body, most: b.most}
	}
	return answer, err
}

// WrappedRoundTripper lets idle connections be closed through it.
func (b bounded) WrappedRoundTripper() http.RoundTripper { return b.next }

type boundedBody struct {
	io.ReadCloser
	read, most int64
}

func (b *boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.read += int64(n); b.read > b.most {
		return 0, fmt.Errorf("its answer is larger than %s", inUnits(b.most))
	}
	return n, err
}
