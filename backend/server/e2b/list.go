package e2b

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/draftbox-dev/draftbox/backend/sandbox"
)

const maxPage = 100

// listing is the query of a list.
type listing struct {
	metadata map[string]string
	states   []string
	template string
	since    time.Time
	// after is the place of the last sandbox of the page before, or "".
	after     string
	ascending bool
	limit     int
}

// placeOf sorts sandboxes by their start. It is also the token of the next page, which so outlasts a removal.
func placeOf(box sandbox.Leased) string {
	return fmt.Sprintf("%019d.%s", box.CreatedAt.UnixNano(), box.Name)
}

func errQuery(name, want string) error {
	return errInvalid("the query's %s is not valid", name).Hintf("Give %s.", want)
}

func parseListing(query url.Values) (l listing, err error) {
	l = listing{template: query.Get("template"), after: query.Get("nextToken"), ascending: query.Get("order") == "asc"}
	if !slices.Contains([]string{"", "asc", "desc"}, query.Get("order")) {
		return l, errQuery("order", "asc or desc")
	}
	if start, _, _ := strings.Cut(l.after, "."); l.after != "" && (len(start) != 19 || strings.Trim(start, "0123456789") != "") {
		return l, errQuery("nextToken", "the one that came with the last page")
	}
	if l.limit, err = strconv.Atoi(cmp.Or(query.Get("limit"), strconv.Itoa(maxPage))); err != nil || l.limit < 1 {
		return l, errQuery("limit", "a number from 1")
	}
	l.limit = min(l.limit, maxPage)
	if text := query.Get("startedAfter"); text != "" {
		if l.since, err = time.Parse(time.RFC3339, text); err != nil {
			return l, errQuery("startedAfter", "a time as in 2030-01-31T12:00:00Z")
		}
	}
	l.states = strings.FieldsFunc(strings.Join(query["state"], ","), func(r rune) bool { return r == ',' })
	if slices.ContainsFunc(l.states, func(state string) bool { return state != "running" && state != "paused" }) {
		return l, errQuery("state", "running, paused or both")
	}
	if l.metadata, err = parseMetadata(query.Get("metadata")); err != nil {
		return l, errQuery("metadata", "NAME=VALUE pairs, escaped as a query")
	}
	return l, nil
}

// parseMetadata reads a query within the query, whose names and values the SDK has escaped once more.
func parseMetadata(text string) (map[string]string, error) {
	escaped, err := url.ParseQuery(text)
	pairs := map[string]string{}
	for name := range escaped {
		plainName, nameErr := url.PathUnescape(name)
		value, valueErr := url.PathUnescape(escaped.Get(name))
		pairs[plainName], err = value, cmp.Or(err, nameErr, valueErr)
	}
	return pairs, err
}

func (l listing) compare(a, b string) int {
	if l.ascending {
		return cmp.Compare(a, b)
	}
	return cmp.Compare(b, a)
}

func (l listing) skips(box sandbox.Leased) bool {
	for name, wanted := range l.metadata {
		if value, ok := box.Metadata[name]; !ok || value != wanted {
			return true
		}
	}
	return len(l.states) > 0 && !slices.Contains(l.states, stateOf(box)) || l.template != "" && l.template != box.Template ||
		box.CreatedAt.Before(l.since) || l.after != "" && l.compare(placeOf(box), l.after) <= 0
}

func (c *call) list() error {
	l, err := parseListing(c.r.URL.Query())
	if err != nil {
		return err
	}
	boxes, err := c.Service.Leases(c.caller)
	if err != nil {
		return err
	}
	boxes = slices.DeleteFunc(boxes, l.skips)
	slices.SortFunc(boxes, func(a, b sandbox.Leased) int { return l.compare(placeOf(a), placeOf(b)) })
	if len(boxes) > l.limit {
		boxes = boxes[:l.limit]
		c.w.Header().Set("X-Next-Token", placeOf(boxes[l.limit-1]))
	}
	page := []object{}
	for _, box := range boxes {
		page = append(page, listed(box))
	}
	return c.reply(http.StatusOK, page)
}

func (c *call) metrics() error {
	query := c.r.URL.Query()
	start, startErr := strconv.ParseInt(cmp.Or(query.Get("start"), "0"), 10, 64)
	end, endErr := strconv.ParseInt(cmp.Or(query.Get("end"), strconv.FormatInt(math.MaxInt64, 10)), 10, 64)
	if startErr != nil || endErr != nil {
		return errQuery("start or end", "Unix seconds")
	}
	box, err := c.Service.Lease(c.caller, c.r.PathValue("id"))
	if err != nil {
		return err
	}
	measured, err := c.Service.Samples(c.ctx, c.caller, box.ID)
	if err != nil {
		return err
	}
	points, cores := []object{}, cpuCount(measured.Limits)
	for _, sample := range measured.Samples {
		if at := sample.Time.Unix(); at >= start && at <= end {
			points = append(points, object{
				"timestamp": sample.Time, "timestampUnix": at, "cpuCount": cores, "cpuUsedPct": 100 * *cmp.Or(sample.CPU, new(float64)) / float64(max(cores, 1)),
				"memUsed": sample.MemoryBytes, "memTotal": measured.Limits.MemoryBytes, "memCache": 0,
				"diskUsed": sample.DiskBytes, "diskTotal": measured.Limits.DiskBytes,
			})
		}
	}
	return c.reply(http.StatusOK, points)
}
