// Package rego judges actions by a profile's Rego policies, which can only
// tighten what its other rules permit. It is the one package that imports OPA.
package rego

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	opa "github.com/open-policy-agent/opa/v1/rego"

	"github.com/draftbox-dev/draftbox/backend/guard/policy"
	"github.com/draftbox-dev/draftbox/backend/guard/profile"
)

const (
	timeLimit   = 2 * time.Second
	maxCompiled = 256
	maxReasons  = 5
	maxWhy      = 1000
)

// Engine keeps what it has compiled. Its zero value is ready.
type Engine struct {
	mu       sync.Mutex
	compiled map[profile.Policy]*compiled
}

func (e *Engine) load(p profile.Policy) (*compiled, error) {
	e.mu.Lock()
	c := e.compiled[p]
	e.mu.Unlock()
	if c != nil {
		return c, nil
	}
	c, err := compile(p)
	if err != nil {
		return nil, err
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.compiled == nil || len(e.compiled) >= maxCompiled {
		e.compiled = map[profile.Policy]*compiled{}
	}
	e.compiled[p] = c
	return c, nil
}

// Check returns the first fault of a policy, with its file and line.
func (e *Engine) Check(p profile.Policy) error {
	_, err := e.load(p)
	return err
}

// Judges reports whether any of the policies may hold up an action of that kind.
func (e *Engine) Judges(policies []profile.Policy, kind string) bool {
	for _, p := range policies {
		if c, err := e.load(p); err != nil || c.kinds[kind] {
			return true
		}
	}
	return false
}

// Verdict is the strictest answer. Rule names the file, and is "" if none had anything against the action.
type Verdict struct {
	Effect    policy.Effect
	Rule, Why string
}

// WithTimeLimit starts the time that the policies have for one action.
func WithTimeLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, timeLimit, fmt.Errorf("it took longer than %s", timeLimit))
}

// Judge puts an action to each policy. One that fails or takes too long denies.
func (e *Engine) Judge(ctx context.Context, policies []profile.Policy, input Input) (verdict Verdict) {
	ctx, cancel := WithTimeLimit(ctx)
	defer cancel()
	for _, p := range policies {
		effect, why, err := e.judge(ctx, p, input)
		if err != nil {
			effect, why = policy.Deny, "the policy failed: "+err.Error()
		}
		if effect > verdict.Effect {
			verdict = Verdict{effect, "policy " + filepath.Base(p.Path), fmt.Sprintf("%.*s", maxWhy, why)}
		}
		if effect == policy.Deny {
			break
		}
	}
	return verdict
}

func (e *Engine) judge(ctx context.Context, p profile.Policy, input Input) (policy.Effect, string, error) {
	c, err := e.load(p)
	if err != nil || !c.kinds[input.Kind] {
		return policy.Allow, "", err
	}
	results, err := c.query.Eval(ctx, opa.EvalInput(input))
	switch {
	case ctx.Err() != nil:
		return policy.Deny, "", context.Cause(ctx)
	case err != nil:
		return policy.Deny, "", err
	case len(results) != 1:
		return policy.Deny, "", fmt.Errorf("it has %d results", len(results))
	}
	for _, effect := range []policy.Effect{policy.Deny, policy.Ask} {
		if reasons, _ := results[0].Bindings[effect.String()].([]any); len(reasons) > 0 {
			return effect, inWords(reasons), nil
		}
	}
	return policy.Allow, "", nil
}

func inWords(reasons []any) string {
	var words []string
	for _, reason := range reasons[:min(len(reasons), maxReasons)] {
		words = append(words, fmt.Sprint(reason))
	}
	if len(reasons) > maxReasons {
		words = append(words, fmt.Sprintf("and %d more", len(reasons)-maxReasons))
	}
	return strings.Join(words, "; ")
}
