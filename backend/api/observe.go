package api

// MetricsType is the media type of /metrics.
const MetricsType = "text/plain; version=0.0.4; charset=utf-8"

// TraceHeader is in each response, and holds the request's trace id.
const TraceHeader = "Trace-Id"

// TraceParentHeader is the W3C's, and makes a request part of the caller's trace.
const TraceParentHeader = "Traceparent"
