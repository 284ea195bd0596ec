package tracing

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"
)

func setOnly(t *testing.T, vars ...string) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	for _, entry := range vars {
		name, value, _ := strings.Cut(entry, "=")
		if !strings.HasPrefix(name, "OTEL_") {
			name = varPrefix + name
		}
		t.Setenv(name, value)
	}
}

func TestTheVariablesNameTheCollector(t *testing.T) {
	const general = "ENDPOINT=http://c.test:4318"
	for _, test := range []struct {
		vars []string
		want string
	}{
		{nil, "off"},
		{[]string{general}, "http://c.test:4318/v1/traces "},
		{[]string{"ENDPOINT= HTTPS://c.test/otlp/ \r", "PROTOCOL=HTTP/protobuf"}, "https://c.test/otlp/v1/traces "},
		{[]string{general, "TRACES_ENDPOINT=http://t.test/in"}, "http://t.test/in "},
		{[]string{general, "HEADERS= key = a%20b+c= , other=1,"}, "http://c.test:4318/v1/traces a b+c="},
		{[]string{general, "HEADERS=key=a", "TRACES_HEADERS=key=b"}, "http://c.test:4318/v1/traces b"},
		{[]string{general, "OTEL_SDK_DISABLED=TRUE"}, "off"},
		{[]string{general, "OTEL_TRACES_EXPORTER=none"}, "off"},
		{[]string{general, "PROTOCOL=grpc"}, varPrefix + "PROTOCOL asks for another protocol than http/protobuf"},
		{[]string{"ENDPOINT=c.test:4317"}, varPrefix + "ENDPOINT is not an http or https URL"},
		{[]string{general, "HEADERS=made-up-key"}, varPrefix + "HEADERS is malformed"},
		{[]string{general, "HEADERS=key=a%0d%0aHost: b"}, varPrefix + "HEADERS is malformed"},
	} {
		setOnly(t, test.vars...)
		got := "off"
		if to, problem := findCollector(); problem != nil {
			got = problem.Detail
		} else if to != nil {
			got = to.url + " " + to.header.Get("key")
		}
		if got != test.want {
			t.Errorf("%q: got %q, want %q", test.vars, got, test.want)
		}
	}
}

func TestAKeyGoesOnlyToTheCollector(t *testing.T) {
	var requests atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) > 1 {
			panic(http.ErrAbortHandler)
		}
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	}))
	defer server.Close()
	setOnly(t, "TRACES_ENDPOINT="+server.URL+"/?key=made-up")
	to, _ := findCollector()
	if err := to.UploadTraces(t.Context(), nil); err == nil || requests.Load() != 1 {
		t.Errorf("after a redirect and %d requests: %v", requests.Load(), err)
	}
	if err := to.UploadTraces(t.Context(), nil); err == nil || strings.Contains(err.Error(), "made-up") {
		t.Errorf("after a broken connection: %v", err)
	}
}

func TestWithTracesOffThereAreOnlyIDs(t *testing.T) {
	const id = "4bf92f3577b34da6a3ce929d0e0e4736"
	var off *Tracer
	for traceparent, shared := range map[string]string{
		"00-" + id + "-00f067aa0ba902b7-01": id, " 00-" + strings.ToUpper(id) + "-00F067AA0BA902B7-00\r": id,
		"": "", "00-" + id: "", "00-" + strings.Repeat("0", 32) + "-00f067aa0ba902b7-01": "", strings.Repeat("-", 1<<20): "",
	} {
		span := off.Begin("request", traceparent)
		if span.SharedID() != shared || len(span.ID()) != len(id) || (span.ID() == id) != (shared != "") || span.Recording() {
			t.Errorf("%.60q gave %+v", traceparent, span)
		}
	}
	span := off.Begin("request", "")
	if other := off.Begin("request", ""); other.ID() == span.ID() {
		t.Errorf("two requests have the id %s", span.ID())
	}
	if allocations := testing.AllocsPerRun(10, func() {
		child := span.Child("run")
		child.Set("key", "value")
		child.End(os.ErrClosed)
	}); allocations > 0 {
		t.Errorf("a span that goes nowhere takes %v allocations", allocations)
	}
}

func TestCleanMasksBeforeItCuts(t *testing.T) {
	got := Clean("\xff" + strings.Repeat(" ", 230) + "ghp_" + strings.Repeat("a1B2", 9) + " " + strings.Repeat("é", 1<<20))
	if strings.Contains(got, "a1B2") || len(got) > 300 || !utf8.ValidString(got) {
		t.Errorf("got %q", got)
	}
}
