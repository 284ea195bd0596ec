package secret

import (
	"context"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/hostrule"
)

func (v *Vault) valid(name string) (*entry, error) {
	switch e := v.entry(name); {
	case e == nil:
		return nil, api.Errorf(api.CodeNotFound, "there is no secret %.80q", name).Hintf("Store it with `draftbox secret set %.80s`, or see `draftbox secret ls`.", name)
	case e.info.expired() || len(v.sealedOf(e)) == 0:
		return nil, e.info.errExpired()
	default:
		return e, nil
	}
}

// Lookup describes a secret that has neither expired nor been removed. It asks for no key.
func (v *Vault) Lookup(name string) (Info, error) {
	e, err := v.valid(name)
	if err != nil {
		return Info{}, err
	}
	return e.info, nil
}

func (v *Vault) content(ctx context.Context, e *entry) (Content, error) {
	key, err := v.keeper.get(ctx, false)
	if err != nil {
		return Content{}, err
	}
	return unseal(key, e.info, v.sealedOf(e))
}

// Read returns what a valid secret holds. It runs no command, and renews nothing.
func (v *Vault) Read(ctx context.Context, name string) (Content, error) {
	e, err := v.valid(name)
	if err != nil {
		return Content{}, err
	}
	return v.content(ctx, e)
}

// Peek returns a secret's value if that takes no waiting, or else "".
func (v *Vault) Peek(name string) string {
	e, err := v.valid(name)
	if key := v.keeper.key.Load(); err == nil && key != nil {
		content, _ := unseal(key, e.info, v.sealedOf(e))
		return content.Value
	}
	return ""
}

// Value returns a secret's value. It fails once the secret has expired or is removed.
func (v *Vault) Value(ctx context.Context, name string) (string, error) {
	return v.value(ctx, name, func(Info) error { return nil })
}

// ValueFor is [Vault.Value] for a header that goes to host. It judges the hosts
// of the very secret that it opens, so a replaced one cannot go to the old one's.
func (v *Vault) ValueFor(ctx context.Context, name, host string, port uint16) (string, error) {
	return v.value(ctx, name, func(info Info) error {
		if info.Covers(host, port) {
			return nil
		}
		return api.Errorf(api.CodeForbidden, "the secret %s is not for %s", name, hostrule.Join(host, port)).Hintf("Set it again, with that --host.")
	})
}

// ValueForForward is [Vault.ValueFor] for a port that is forwarded into a sandbox,
// which would get the real value. So a host without a port does not cover it.
func (v *Vault) ValueForForward(ctx context.Context, name, host string, port uint16) (string, error) {
	return v.value(ctx, name, func(info Info) error {
		if info.withPorts().Covers(host, port) {
			return nil
		}
		return api.Errorf(api.CodeForbidden, "port %d is forwarded into a sandbox, and the secret %s does not name it, so nothing was sent", port, name).
			Hintf("If that sandbox may have the real value, set the secret again with --host %s.", hostrule.Join(host, port))
	})
}

func (v *Vault) value(ctx context.Context, name string, check func(Info) error) (string, error) {
	for {
		e, err := v.valid(name)
		if err == nil {
			err = check(e.info)
		}
		if err != nil {
			return "", err
		}
		content, err := v.content(ctx, e)
		switch {
		case err != nil:
		case e.info.Source == api.SecretCommand:
			content.Value, err = v.fetcher.fetch(ctx, e.info)
		case e.info.Source == api.SecretSignedIn && v.Renew != nil:
			content.Value, err = v.Renew(ctx, name, content)
		}
		// It may have been revoked or replaced meanwhile.
		if now, _ := v.valid(name); now != e {
			continue
		} else if err != nil {
			return "", err
		}
		return content.Value, nil
	}
}

// Update replaces what a secret holds, durably and in one step. Updates of one
// secret take turns, and change may take long. Nothing is stored if it fails,
// or if the secret is removed or set anew meanwhile.
func (v *Vault) Update(name string, change func(*Content) error) error {
	e, err := v.valid(name)
	if err != nil {
		return err
	}
	e.updating.Lock()
	defer e.updating.Unlock()
	content, err := v.content(context.Background(), e)
	if err == nil {
		err = change(&content)
	}
	if err == nil {
		err = content.check(e.info)
	}
	if err != nil {
		return err
	}
	v.writing.Lock()
	defer v.writing.Unlock()
	if now, err := v.valid(name); err != nil {
		return err
	} else if now != e {
		return api.Errorf(api.CodeConflict, "the secret %s was set anew meanwhile", name).Hintf("Try again.")
	}
	v.mu.Lock()
	e.problem = content.Problem
	v.mu.Unlock()
	return v.put(e, seal(v.keeper.key.Load(), e.info, content), v.parts.Store.WriteDurably, nil)
}
