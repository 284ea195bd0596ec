package server

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
)

const metricsPath = "/metrics"

type scraped struct {
	ContentType string `header:"Content-Type"`
	Body        []byte
}

func (r router) observeRoutes() {
	handle(r, route{"getMetrics", "GET " + metricsPath, "Get the metrics, in Prometheus's text format", 0},
		func(ctx context.Context, c auth.Caller, _ *nothing) (*scraped, error) {
			text, err := r.service.Metrics(ctx, c)
			return &scraped{api.MetricsType, text}, err
		})
	r.api.OpenAPI().Paths[metricsPath].Get.Responses["200"].Content = map[string]*huma.MediaType{"text/plain": {Schema: &huma.Schema{Type: huma.TypeString}}}
	reply(r, route{"getRetention", "GET /v1/retention", "Tell how long runs, events and samples are kept", 0},
		func(ctx context.Context, c auth.Caller, _ *nothing) (api.Retention, error) {
			return r.service.Retention(ctx, c)
		})
	reply(r, route{"setRetention", "PATCH /v1/retention", "Change that, and delete what is past it", 0},
		func(_ context.Context, c auth.Caller, in *body[api.SetRetention]) (api.Retention, error) {
			return r.service.SetRetention(c, in.Body)
		})
}
