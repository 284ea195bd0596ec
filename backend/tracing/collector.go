package tracing

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"golang.org/x/net/http/httpguts"
	"google.golang.org/protobuf/proto"

	"github.com/draftbox-dev/draftbox/backend/api"
)

const (
	varPrefix  = "OTEL_EXPORTER_OTLP_"
	sendWithin = 10 * time.Second
)

// collector is an otlptrace.Client for OTLP over HTTP. The library's own links gRPC.
type collector struct {
	url    string
	header http.Header
	http   *http.Client
}

func getenv(name string) string { return strings.TrimSpace(os.Getenv(name)) }

// setting returns the variable that is for traces, or else the general one.
func setting(suffix string) (name, value string) {
	if name = varPrefix + "TRACES_" + suffix; getenv(name) == "" {
		name = varPrefix + suffix
	}
	return name, getenv(name)
}

// findCollector returns nil where there is none. No problem repeats a value, which may hold a key.
func findCollector() (*collector, *api.Error) {
	name, endpoint := setting("ENDPOINT")
	if endpoint == "" || strings.EqualFold(getenv("OTEL_SDK_DISABLED"), "true") || strings.EqualFold(getenv("OTEL_TRACES_EXPORTER"), "none") {
		return nil, nil
	}
	address, err := url.Parse(endpoint)
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, api.Errorf(api.CodeInvalidRequest, "%s is not an http or https URL", name).Hintf("Give one such as http://localhost:4318, and run `draftbox shutdown`.")
	}
	if name == varPrefix+"ENDPOINT" {
		address.Path, address.RawPath = strings.TrimSuffix(address.Path, "/")+"/v1/traces", ""
	}
	if name, protocol := setting("PROTOCOL"); protocol != "" && !strings.EqualFold(protocol, "http/protobuf") {
		return nil, api.Errorf(api.CodeUnsupported, "%s asks for another protocol than http/protobuf", name).
			Hintf("Set %sTRACES_PROTOCOL to that, name the collector's HTTP port, and run `draftbox shutdown`.", varPrefix)
	}
	name, list := setting("HEADERS")
	header, ok := parseHeaders(list)
	if !ok {
		return nil, api.Errorf(api.CodeInvalidRequest, "%s is malformed", name).Hintf("Write it as NAME=VALUE,NAME=VALUE with any comma or %% in a value escaped as in a URL, and run `draftbox shutdown`.")
	}
	header.Set("Content-Type", "application/x-protobuf")
	return &collector{address.String(), header, &http.Client{
		Timeout: sendWithin, Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute},
		// The headers are for this host alone.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}, nil
}

func parseHeaders(list string) (_ http.Header, ok bool) {
	header := http.Header{}
	for entry := range strings.SplitSeq(list, ",") {
		if strings.TrimSpace(entry) == "" {
			continue
		}
		name, escaped, found := strings.Cut(entry, "=")
		value, err := url.PathUnescape(strings.TrimSpace(escaped))
		if name = strings.TrimSpace(name); !found || err != nil || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, false
		}
		header.Set(name, value)
	}
	return header, true
}

func (*collector) Start(context.Context) error { return nil }
func (*collector) Stop(context.Context) error  { return nil }

// UploadTraces tries once. Spans that a collector cannot take are dropped.
func (c *collector) UploadTraces(ctx context.Context, spans []*tracepb.ResourceSpans) error {
	// OTLP gives this message and its export request the same encoding.
	body, err := proto.Marshal(&tracepb.TracesData{ResourceSpans: spans})
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return withoutURL(err)
	}
	request.Header = c.header.Clone()
	response, err := c.http.Do(request)
	if err != nil {
		return withoutURL(err)
	}
	defer response.Body.Close()
	_, _ = io.CopyN(io.Discard, response.Body, 64<<10)
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("the collector answered with status %d", response.StatusCode)
	}
	return nil
}

// withoutURL leaves out what may hold a key.
func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}
