package e2e

import (
	"encoding/hex"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"go.yaml.in/yaml/v3"
	"google.golang.org/protobuf/proto"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

// observeCollector takes traces as an OpenTelemetry collector does.
type observeCollector struct {
	port string

	mu    sync.Mutex
	spans []*tracepb.Span
	// raw is all that was sent.
	raw strings.Builder
}

func newObserveCollector(t *testing.T, w *harness.World) *observeCollector {
	c := new(observeCollector)
	c.port = egressHTTP(t, func(_ http.ResponseWriter, r *http.Request) {
		var data tracepb.TracesData
		body, err := io.ReadAll(r.Body)
		if err != nil {
			// The manager was killed.
			return
		}
		if err := proto.Unmarshal(body, &data); err != nil || r.URL.Path != "/v1/traces" || r.Header.Get("Content-Type") != "application/x-protobuf" || r.Header.Get("X-Key") != "made up" {
			t.Errorf("the collector got %s with %v: %v", r.URL, r.Header, err)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		c.raw.Write(body)
		for _, resource := range data.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				c.spans = append(c.spans, scope.Spans...)
			}
		}
	})
	w.Setenv("OTEL_EXPORTER_OTLP_ENDPOINT", "http://127.0.0.1:"+c.port)
	w.Setenv("OTEL_EXPORTER_OTLP_HEADERS", "x-key=made%20up")
	w.Setenv("OTEL_SERVICE_NAME", "own-service-name")
	w.Setenv("OTEL_BSP_SCHEDULE_DELAY", "50")
	return c
}

// lines tells of each span of a trace: the names from its root down, and then its attributes.
func (c *observeCollector) lines(trace string) (lines []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	byID := map[string]*tracepb.Span{}
	for _, span := range c.spans {
		if hex.EncodeToString(span.TraceId) == trace {
			byID[string(span.SpanId)] = span
		}
	}
	for _, span := range byID {
		line, root := span.Name, span
		for parent := byID[string(span.ParentSpanId)]; parent != nil; parent = byID[string(parent.ParentSpanId)] {
			if root == span && strings.HasPrefix(span.Name, "guest ") && (span.StartTimeUnixNano < parent.StartTimeUnixNano || span.EndTimeUnixNano > parent.EndTimeUnixNano) {
				line = "outside its call"
			}
			line, root = parent.Name+" > "+line, parent
		}
		line = hex.EncodeToString(root.ParentSpanId) + " > " + line + ":"
		for _, a := range span.Attributes {
			line += " " + a.Key + "=" + a.Value.GetStringValue()
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	return lines
}

// await waits until a line of the trace matches each pattern.
func (c *observeCollector) await(t *testing.T, trace string, patterns ...string) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Log(strings.Join(c.lines(trace), "\n"))
		}
	}()
	for _, pattern := range patterns {
		matches := regexp.MustCompile(pattern).MatchString
		harness.Eventually(t, "the span "+pattern, func() bool { return slices.ContainsFunc(c.lines(trace), matches) })
	}
}

// observeScrape returns the value of each series.
func observeScrape(t *testing.T, c *harness.Caller) map[string]float64 {
	t.Helper()
	r, series := c.Do("GET", "/metrics", nil), map[string]float64{}
	if r.Status != 200 || !strings.HasPrefix(r.Header.Get("Content-Type"), "text/plain; version=0.0.4") {
		t.Fatalf("%s, with %v", r, r.Header)
	}
	for line := range strings.Lines(r.Body) {
		if i := strings.LastIndexByte(line, ' '); line[0] != '#' {
			series[line[:i]] = egressMust(strconv.ParseFloat(strings.TrimSpace(line[i:]), 64))
		}
	}
	return series
}

// observeExamples checks the examples and the manual against what a new manager exports.
func observeExamples(t *testing.T, series map[string]float64) {
	exported, labels := map[string]bool{}, map[string]string{}
	for one := range series {
		name, rest, _ := strings.Cut(one, "{")
		exported[name], labels[name] = true, labels[name]+","+rest
	}
	metric, matcher := regexp.MustCompile(`\b((?:draftbox|go|process)_\w+)(\{[^}]*)?`), regexp.MustCompile(`(\w+)(?:!?=\\?("\w+)|[=!]~)`)
	for file, parse := range map[string]func([]byte, any) error{"dashboard.json": json.Unmarshal, "alerts.yaml": yaml.Unmarshal} {
		content := egressMust(os.ReadFile("../build/monitoring/" + file))
		uses := metric.FindAllStringSubmatch(string(content), -1)
		if err := parse(content, new(apiObject)); err != nil || len(uses) < 10 {
			t.Errorf("%s names %d metrics: %v", file, len(uses), err)
		}
		for _, use := range uses {
			if !exported[use[1]] {
				t.Errorf("%s names %s, which is not exported", file, use[1])
			}
			for _, m := range matcher.FindAllStringSubmatch(use[2], -1) {
				if m[1] != "instance" && !strings.Contains(labels[use[1]], ","+m[1]+"="+m[2]) {
					t.Errorf("%s asks %s for %s, which it lacks", file, use[1], m[0])
				}
			}
		}
	}
	manual := string(egressMust(os.ReadFile("../docs/observability.md")))
	for name := range exported {
		if short, ours := strings.CutPrefix(regexp.MustCompile(`_(bucket|sum|count)$`).ReplaceAllString(name, ""), "draftbox_"); ours && !strings.Contains(manual, "`"+short+"`") {
			t.Errorf("the manual lacks %s", name)
		}
	}
}

// observeLines returns the lines of a log that have a trace id, and fails unless each is JSON.
func observeLines(t *testing.T, log, trace string) (found []apiObject) {
	t.Helper()
	for line := range strings.Lines(log) {
		var fields apiObject
		if err := json.Unmarshal([]byte(line), &fields); err != nil && strings.HasSuffix(line, "\n") {
			t.Fatalf("%v in %.300q", err, line)
		}
		if fields["trace_id"] == trace {
			found = append(found, fields)
		}
	}
	return found
}
