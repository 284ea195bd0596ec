version: 1
title: Claude Code
program:
  name: claude
  npm: "@anthropic-ai/claude-code"
  folders: [.local/share/claude/versions]
  install:
    - npm install --global --prefix "$HOME/.local" --no-audit --no-fund --prefer-offline=false --allow-scripts=@anthropic-ai/claude-code @anthropic-ai/claude-code
    # npm succeeds even if it could not fetch an optional part, and that must not be cached.
    - ~/.local/bin/claude --version
args: [--dangerously-skip-permissions]
resume:
  args: [--continue]
  history: .claude/projects/*/*.jsonl
unattended: [-p, --print]
env:
  # Without it, root may not skip permissions.
  IS_SANDBOX: "1"
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1"
  DISABLE_AUTOUPDATER: "1"
  DISABLE_INSTALLATION_CHECKS: "1"
allow: [packages]
keys:
  - {secret: CLAUDE_CODE_OAUTH_TOKEN, hosts: [api.anthropic.com]}
  - {secret: ANTHROPIC_API_KEY, hosts: [api.anthropic.com]}
sign_in:
  secret: CLAUDE_CODE_OAUTH_TOKEN
  hosts: [api.anthropic.com]
  authorize_url: https://claude.com/cai/oauth/authorize
  token_url: https://platform.claude.com/v1/oauth/token
  client_id: 9d1c250a-e61b-44d9-88ed-5944d1962f5e
  # The sandbox can use all that the token can, so it gets no more than the model.
  scopes: ["user:inference"]
  params: {code: "true"}
  redirect: http://localhost:0/callback
  exchange_body: json
  refresh_body: json
  send_state: true
moved: {.claude: CLAUDE_CONFIG_DIR}
logins: [.claude/.credentials.json]
bring:
  - path: .claude/settings.json
    keys:
      [model, effortLevel, alwaysThinkingEnabled, outputStyle, language, theme, editorMode, attribution, includeCoAuthoredBy,
       respectGitignore, spinnerTipsEnabled, permissions.deny]
  - {path: .claude/keybindings.json, keys: [bindings]}
  - {path: .claude.json, keys: [theme, editorMode, verbose, autoCompactEnabled]}
  - path: .claude/CLAUDE.md
  - path: .claude/rules
  - path: .claude/commands
  - path: .claude/agents
  - path: .claude/output-styles
  - path: .claude/skills
files:
  - {path: .claude/CLAUDE.md, briefing: true}
  - path: .claude/settings.json
    set:
      skipDangerousModePermissionPrompt: true
      enableAllProjectMcpServers: true
      sandbox: {enabled: false}
  - path: .claude.json
    set:
      hasCompletedOnboarding: true
      projects:
        "${project}": {hasTrustDialogAccepted: true}
        "${workdir}": {hasTrustDialogAccepted: true}
  - path: .claude.json
    with: ANTHROPIC_API_KEY
    set:
      customApiKeyResponses: {approved: ["${key_end}"], rejected: []}
