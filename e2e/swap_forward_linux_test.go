package e2e

import (
	"strings"
	"testing"

	"github.com/draftbox-dev/draftbox/e2e/harness"
)

func TestASecretEntersAForwardOnlyByItsPort(t *testing.T) {
	t.Parallel()
	w := harness.New(t, harness.User)
	secretsSet(w, swapValue, "KEY", "--host", "localhost")
	w.MustDraftbox("create", "--no-project", "--name", "server")
	w.MustDraftbox("exec", "server", "-d", "--", "python3", "-c", devServer, "127.0.0.1")
	address := strings.TrimSpace(w.MustDraftbox("port", "server", "3000"))
	w.Eventually("the server answers", func() bool { return pageAt(address) == "server" })
	forwarded, own := portOfURL(address), egressHTTP(t, swapHandler)
	w.MustDraftbox("create", "--no-project", "--name", "work", "--secret", "KEY")
	for _, port := range []string{forwarded, own} {
		w.MustDraftbox("allow", "work", "net:host:"+port)
	}
	answers := func(script, want string) {
		t.Helper()
		if got := egressRun(w, "work", script); !strings.HasPrefix(got.Stdout, want) {
			t.Errorf("%s: want %q, got %s", script, want, got)
		}
	}

	answers(swapCurl+"localhost:"+own, swapEcho)
	answers("curl -sS localhost:"+forwarded, "server")
	answers(swapCurl+"localhost:"+forwarded, "draftbox: localhost:"+forwarded+": port "+forwarded+" is forwarded into a sandbox")
	secretsSet(w, swapValue, "KEY", "--host", "localhost:"+forwarded)
	answers(swapCurl+"localhost:"+forwarded, "server")
}
