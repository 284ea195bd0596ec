package profile

import (
	"testing"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func TestWithin(t *testing.T) {
	for _, c := range []struct{ profile, ceiling, wider string }{
		{"net: listed", "net: ask", ""},
		{"net: listed", "net: none", "net is listed"},
		{"net: public", "", "net is public, not ask"},
		{"allow: ['a.example.com:443', '*.b.example.com:443']", "allow: ['*.example.com:443']", ""},
		{"allow: ['badexample.com:443']", "allow: ['*.example.com:443']", "allow has badexample.com:443"},
		{"allow: [a.example.com]", "allow: ['*.example.com:443']", "allow has"},
		{"allow: ['a.test:80']", "allow: ['a.test:8080']", "allow has"},
		{"allow: ['a.test:80']", "allow: [a.test]", ""},
		{"extends: node-dev", "", "allow has packages:node"},
		{"extends: node-dev", "extends: dev", ""},
		{"{net: listed, allow: ['packages:go']}", "{net: listed, allow: [packages]}", ""},
		{"{net: listed, allow: [packages]}", "{net: listed, allow: ['packages:go']}", "allow has packages"},
		{"allow: ['packages:443']", "allow: [packages]", "allow has packages:443"},
		{"allow: [192.0.2.1]", "net: public", "allow has"},
		{"", "security: {filesystem: read-only}", "not read-only"},
		{"seccomp: development", "", "seccomp is development"},
		{"mounts: ['/a:/x']", "mounts: ['/a:/a:rw']", ""},
		{"mounts: ['/a:/a:rw']", "mounts: ['/a:/a']", "(rw)"},
		{"mounts: ['/a/b:/a']", "mounts: ['/a:/a']", "mounts has"},
		{"env: [A=1, B]", "env: [B]", ""},
		{"env: [TOKEN]", "", "env passes TOKEN"},
		{"env: [TOKEN]", "env: [TOKEN, TOKEN=x]", "env passes TOKEN"},
		{"hide: [a, b]", "hide: [a]", ""},
		{"hide: [b]", "hide: [a]", `hide lacks "a"`},
		{"cpu: 64\nmem: 1g", "mem: 1g", ""},
		{"cpu: 2", "cpu: 1.5", "cpu is 2, above 1.5"},
		{"mem: 2g", "mem: 1g", "mem is 2g, above 1g"},
		{"", "disk: 1g", "disk is not set"},
		{"pids: 11", "pids: 10", "pids is 11"},
		{"timeout: 2m", "timeout: 1m", "timeout is 2m"},
		{"", "lifetime: 1m", "lifetime is not set"},
		{"commands: {deny: [git]}", "commands: {deny: [git push], ask: [git pull]}", ""},
		{"commands: {deny: [gi]}", "commands: {deny: [git]}", "commands.deny lacks"},
		{"", "commands: {ask: [git]}", "commands.ask lacks"},
		{"", "commands: {default: ask}", "commands.default is allow"},
		{"commands: {allow: [git], default: ask}", "commands: {allow: [git diff], default: ask}", "commands.allow has"},
		{"commands: {allow: [git, make]}", "", ""},
		{"commands: {allow: [git push origin]}", "", "about which the ceiling asks"},
		{"commands: {allow: [git push]}", "commands: {allow: [git]}", "about which the ceiling asks"},
		{"commands: {allow: [git push origin]}", "commands: {allow: [git push]}", ""},
		{"commands: {allow: [rm -r .]}", "", "about which the ceiling asks"},
		{"{extends: strict, commands: {allow: [make]}}", "extends: strict", "commands.allow has"},
		{"commands: {ask: [curl], default: deny}", "commands: {default: deny}", "commands.ask has"},
	} {
		t.Run(c.profile+" in "+c.ceiling, func(t *testing.T) {
			p, ceiling := mustLoad(t, c.profile), mustLoad(t, c.ceiling)
			check(t, p.Within(p))
			if c.wider == "" {
				check(t, p.Within(ceiling))
				return
			}
			wantError(t, p.Within(ceiling), api.CodeForbidden, c.wider)
		})
	}
}

func TestWithinNamesEveryWidening(t *testing.T) {
	wantError(t, named(t, "dev").Within(named(t, "strict")), api.CodeForbidden, `"dev"`, `"strict"`, "net is", "read-only", "seccomp is")
}

func TestWhatCannotBeComparedIsWider(t *testing.T) {
	dev := named(t, "dev")
	wantError(t, Profile{}.Within(dev), api.CodeForbidden, "net is", "seccomp is")
	a, b := dev, dev
	a.Seccomp, a.SeccompJSON = SeccompCustom, []byte("a")
	b.Seccomp, b.SeccompJSON = SeccompCustom, []byte("b")
	check(t, a.Within(a))
	wantError(t, a.Within(b), api.CodeForbidden, "another custom filter")
	wantError(t, a.Within(dev), api.CodeForbidden, "seccomp is custom")
	wantError(t, dev.Within(a), api.CodeForbidden, "seccomp is development")
}

func TestACapCountsAsALimit(t *testing.T) {
	p, ceiling := named(t, Default), mustLoad(t, "mem: 1g")
	p.Cap.Memory = 1 << 30
	check(t, p.Within(ceiling))
	p.Cap.Memory = 2 << 30
	wantError(t, p.Within(ceiling), api.CodeForbidden, "mem is 2g")
}
