package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/egress"
	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
	"github.com/draftbox-dev/draftbox/backend/guard/policy"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
)

var errRevoked = errors.New("its grant was revoked")

// attempt is a connection that a sandbox wants.
type attempt struct {
	record
	run string
	// host is normalised, and is "localhost" where toHost is set.
	host   string
	port   uint16
	toHost bool
	// held tells the guest that a person is being asked.
	held func()
}

func (a attempt) action() string { return hostrule.Join(a.host, a.port) }

func (a attempt) grant() string {
	if a.toHost {
		return api.GrantHost + strconv.Itoa(int(a.port))
	}
	return api.GrantEgress + a.action()
}

func (a attempt) allowHint() string {
	return "A person can allow it with `" + a.allowLine([]string{a.grant()}) + "`."
}

func (a attempt) refused(why, hint string) *api.Blocked {
	return &api.Blocked{Kind: api.KindConnection, Action: api.Text(a.action()), Why: why, Hint: hint}
}

// listed names the rule or the grant that covers a host and port, or returns "".
func (s *Service) listed(r record, host string, port uint16) string {
	wanted := hostrule.Rule{Host: host, Port: port}
	if rule, ok := hostrule.Find(r.hostRules(), wanted); ok {
		return "allow: " + rule
	}
	if given := s.secretsFor(r, host, port); len(given) > 0 {
		return "secret: " + given[0].Name
	}
	if grant, ok := hostrule.Find(s.grantsFor(r, api.GrantEgress), wanted); ok {
		return api.GrantEgress + grant
	}
	return ""
}

// standing names what allows an attempt with no question, or returns "".
func (s *Service) standing(a attempt) string {
	switch {
	case a.toHost && slices.Contains(s.networkSpec(a.record).HostPorts, a.port):
		return a.grant()
	case a.toHost:
		return ""
	case a.Net == profile.NetPublic:
		return "net: public"
	}
	return s.listed(a.record, a.host, a.port)
}

// judgeConnection is the one place that decides on a name. It returns what allows it, or the refusal.
func (s *Service) judgeConnection(ctx context.Context, a attempt) (rule string, _ *api.Blocked) {
	if a.netMode() == profile.NetNone {
		return "", a.refused("the sandbox has no network", "Make one with `--net ask`.")
	}
	rule = s.standing(a)
	switch v := s.regoConnection(ctx, a); {
	case v.Effect == policy.Deny:
		return "", a.refused(v.Why+" ("+v.Rule+")", "No grant can allow that.")
	case v.Effect == policy.Ask:
		return cmp.Or(rule, approvedRule), s.askToConnect(ctx, a, v.Rule, v.Why+guardedNote(a.host), rule == "" && a.Net != profile.NetAsk)
	case rule != "":
		return rule, nil
	}
	if a.toHost {
		return "", a.refused("that port of the host is not granted", a.allowHint())
	}
	if _, unasked := hostrule.Find(a.Unasked, hostrule.Rule{Host: a.host, Port: a.port}); unasked {
		return "", a.refused("the agent calls it by itself, and does without", "")
	}
	return approvedRule, s.askToConnect(ctx, a, "net: "+a.Net, "no rule or grant allows this host"+guardedNote(a.host), a.Net != profile.NetAsk)
}

// guardedNote warns that a host is one whose guard an approval would lift.
func guardedNote(host string) string {
	if address, err := netip.ParseAddr(host); err == nil && egress.Describe(address) != "" {
		return "; it is " + egress.Describe(address)
	} else if host == "localhost" {
		return "; it is a port of your own computer"
	}
	return ""
}

// approvedRule stands for the rule where a person let a connection through.
const approvedRule = "approved"

func (s *Service) askToConnect(ctx context.Context, a attempt, rule, why string, neverHold bool) *api.Blocked {
	return s.askPerson(ctx, a.record, question{
		kind: api.KindConnection, action: a.action(), rule: rule, why: why, run: a.run, grants: []string{a.grant()}, neverHold: neverHold, held: a.held,
	})
}

// dial connects to a host that has been allowed. A guarded address needs leave of its own.
func (s *Service) dial(ctx context.Context, a attempt, rule string) (egress.Link, *api.Blocked, error) {
	target := egress.Target{Host: a.host, Port: a.port, Given: egress.Given(a.AddHosts, a.host), Proxy: s.uplink.withLogins(a.Proxy)}
	target.Granted = func(address netip.AddrPort) bool {
		literal := address.Addr().String()
		return literal == a.host && rule == approvedRule || s.listed(a.record, literal, a.port) != ""
	}
	if a.toHost {
		target.Given, target.Proxy = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, egress.Proxy{}
	}
	link, err := s.uplink.dialer().Connect(ctx, target)
	guarded, ok := errors.AsType[*egress.GuardedError](err)
	if !ok {
		return link, nil, err
	}
	if guarded.Final {
		return link, a.refused(guarded.Error(), "No grant can allow that."), nil
	}
	literal, why := a, "it is "+guarded.What
	if literal.host = guarded.Address.Addr().String(); literal.host != a.host {
		why = fmt.Sprintf("%s resolves to it, and it is %s", a.host, guarded.What)
	}
	if blocked := s.askToConnect(ctx, literal, "guarded address", why, true); blocked != nil {
		return link, blocked, nil
	}
	target.Given = []netip.Addr{guarded.Address.Addr()}
	link, err = s.uplink.dialer().Connect(ctx, target)
	return link, nil, err
}

// lapse returns a check that fails once a rule or grant that covered a
// connection no longer does. One that was approved only once has none to lose.
func (s *Service) lapse(a attempt, rule string, link egress.Link) func() error {
	hadName := rule != approvedRule
	hadAddress := link.ByLeave && (hadName || link.Address.Addr().String() != a.host)
	return func() error {
		hasName, hasAddress := s.standing(a) != "", link.ByLeave && s.listed(a.record, link.Address.Addr().String(), a.port) != ""
		if hadName && !hasName || hadAddress && !hasAddress {
			return errRevoked
		}
		hadName, hadAddress = hasName, hasAddress
		return nil
	}
}
