package rego

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	opa "github.com/open-policy-agent/opa/v1/rego"

	"github.com/draftbox-dev/draftbox/backend/guard/profile"
)

// capabilities leaves out the builtins that reach the network, the environment
// or files. A schema can name a file or a URL, and a certificate the system's roots.
var capabilities = sync.OnceValue(func() *ast.Capabilities {
	c := ast.CapabilitiesForThisVersion()
	c.AllowNet = []string{}
	c.Builtins = slices.DeleteFunc(slices.Clone(c.Builtins), func(b *ast.Builtin) bool {
		return b.Nondeterministic && b.Name != ast.NowNanos.Name ||
			strings.HasPrefix(b.Name, "json.") && strings.HasSuffix(b.Name, "_schema") || strings.HasPrefix(b.Name, "crypto.x509.")
	})
	return c
})

// compiled is one file. Files share nothing, or one could redefine what another's denial rests on.
type compiled struct {
	query opa.PreparedEvalQuery
	// kinds are those about which it may have something to say.
	kinds map[string]bool
}

func compile(p profile.Policy) (*compiled, error) {
	module, err := ast.ParseModuleWithOpts(p.Path, p.Source, ast.ParserOptions{Capabilities: capabilities(), RegoVersion: ast.RegoV1})
	if err != nil {
		return nil, located(p, err)
	}
	if module == nil || module.Package.Path.String() != "data.draftbox" {
		return nil, fmt.Errorf("%s:1: a policy starts with `package draftbox`", p.Path)
	}
	c := &compiled{kinds: map[string]bool{}}
	var query []string
	for _, rule := range module.Rules {
		name := rule.Head.Ref()[0].String()
		if name != "deny" && name != "ask" {
			continue
		}
		if rule.Head.RuleKind() != ast.MultiValue || len(rule.Head.Ref()) > 1 {
			return nil, fmt.Errorf("%s:%d: %s is a set of reasons, as in `%[3]s contains \"why\" if ...`", p.Path, rule.Location.Row, name)
		}
		if line := name + " := data.draftbox." + name; !slices.Contains(query, line) {
			query = append(query, line)
		}
		about := kinds
		if kind, ok := onlyKind(rule); ok && !slices.Contains(kinds, kind) {
			return nil, fmt.Errorf("%s:%d: input.kind is never %q, but one of %s", p.Path, rule.Location.Row, kind, strings.Join(kinds, ", "))
		} else if ok {
			about = []string{kind}
		}
		for _, kind := range about {
			c.kinds[kind] = true
		}
	}
	if len(query) == 0 {
		return nil, fmt.Errorf("%s:1: it has no rule named deny or ask", p.Path)
	}
	schemas := ast.NewSchemaSet()
	schemas.Put(ast.SchemaRootRef, schemaOf(reflect.TypeFor[Input]()))
	c.query, err = opa.New(
		opa.ParsedModule(module), opa.Query(strings.Join(query, "; ")),
		opa.Capabilities(capabilities()), opa.Schemas(schemas), opa.StrictBuiltinErrors(true),
	).PrepareForEval(context.Background())
	if err != nil {
		return nil, located(p, err)
	}
	return c, nil
}

var kindRef = ast.InputRootRef.Append(ast.StringTerm("kind"))

// onlyKind finds the line `input.kind == "..."` in a rule.
func onlyKind(rule *ast.Rule) (string, bool) {
	for _, e := range rule.Body {
		if e.Negated || len(e.With) > 0 || !e.IsCall() || !e.Operator().Equal(ast.Equal.Ref()) || len(e.Operands()) != 2 {
			continue
		}
		if kind, ok := e.Operand(1).Value.(ast.String); ok && kindRef.Equal(e.Operand(0).Value) {
			return string(kind), true
		}
	}
	return "", false
}

// located words OPA's first complaint as one line.
func located(p profile.Policy, err error) error {
	first, _ := errors.AsType[*ast.Error](err)
	if all, ok := errors.AsType[ast.Errors](err); ok && len(all) > 0 {
		first = all[0]
	}
	switch {
	case first == nil:
		return fmt.Errorf("%s:1: %w", p.Path, err)
	case first.Location == nil:
		return fmt.Errorf("%s:1: %s", p.Path, first.Message)
	default:
		return fmt.Errorf("%s:%d: %s", p.Path, max(1, first.Location.Row), first.Message)
	}
}
