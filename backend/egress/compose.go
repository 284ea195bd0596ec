package egress

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"go.yaml.in/yaml/v3"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
)

const (
	maxCompose = 256 << 10
	maxOffers  = 32
	// maxMapping keeps aliases of one long text from costing gigabytes.
	maxMapping = 256
)

var (
	composeNames = []string{"compose.yaml", "compose.yml", "docker-compose.yaml", "docker-compose.yml"}
	// variable matches ${NAME:-default}.
	variable = regexp.MustCompile(`\$\{\w+:?-([^}]*)\}`)
)

// Compose returns the name of a project's compose file, or "", and a grant for
// each TCP port that it publishes. What cannot be read offers nothing.
func Compose(project string) (name string, offers []api.Offer) {
	i := slices.IndexFunc(composeNames, func(name string) bool {
		info, err := os.Stat(filepath.Join(project, name))
		return project != "" && err == nil && info.Mode().IsRegular()
	})
	if i < 0 {
		return "", nil
	}
	name = composeNames[i]
	var file struct {
		Services map[string]struct{ Ports []any }
	}
	// One service that is odd leaves the others readable.
	_ = yaml.Unmarshal(readWithin(project, name), &file)
	for _, service := range slices.Sorted(maps.Keys(file.Services)) {
		for _, entry := range file.Services[service].Ports {
			first, last := published(entry)
			for port := first; port > 0 && port <= last && len(offers) < maxOffers; port++ {
				grant := fmt.Sprint(api.GrantHost, port)
				if !slices.ContainsFunc(offers, func(o api.Offer) bool { return o.Grant == grant }) {
					offers = append(offers, api.Offer{Grant: grant, Why: fmt.Sprintf("%s publishes it for the service %.60q", name, service)})
				}
			}
		}
	}
	return name, offers
}

func readWithin(dir, name string) []byte {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxCompose+1))
	if err != nil || len(data) > maxCompose {
		return nil
	}
	return data
}

// published returns the host's ports of an entry, in its short or long form.
func published(entry any) (first, last int) {
	var ports string
	switch entry := entry.(type) {
	case string:
		mapping, protocol, _ := strings.Cut(withDefaults(entry), "/")
		if parts := strings.Split(mapping, ":"); len(parts) > 1 && !strings.EqualFold(protocol, "udp") {
			ports = parts[len(parts)-2]
		}
	case map[string]any:
		if entry["protocol"] != "udp" {
			ports = withDefaults(entry["published"])
		}
	}
	from, to, _ := strings.Cut(ports, "-")
	low, _ := hostrule.ParsePort(from)
	high, _ := hostrule.ParsePort(cmp.Or(to, from))
	return int(low), int(high)
}

// withDefaults fills in the variables of a short text or a number. All else is "".
func withDefaults(value any) string {
	switch value := value.(type) {
	case int:
		return strconv.Itoa(value)
	case string:
		if len(value) <= maxMapping {
			return variable.ReplaceAllString(value, "$1")
		}
	}
	return ""
}
