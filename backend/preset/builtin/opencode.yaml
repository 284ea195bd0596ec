version: 1
title: opencode
program:
  name: opencode
  npm: opencode-ai
  folders: [.opencode/bin]
  install:
    - npm install --global --prefix "$HOME/.local" --no-audit --no-fund --prefer-offline=false --allow-scripts=opencode-ai opencode-ai
    # npm succeeds even if it could not fetch an optional part, and that must not be cached.
    - ~/.local/bin/opencode --version
resume:
  args: [--continue]
  commands: {run: [run, --continue]}
unattended: [run]
env:
  OPENCODE_DISABLE_AUTOUPDATE: "1"
  OPENCODE_DISABLE_MODELS_FETCH: "1"
allow: [packages]
every_key: true
keys:
  - {secret: OPENCODE_API_KEY, hosts: [opencode.ai]}
  - {secret: ANTHROPIC_API_KEY, hosts: [api.anthropic.com]}
  - {secret: OPENAI_API_KEY, hosts: [api.openai.com]}
  - {secret: GEMINI_API_KEY, hosts: [generativelanguage.googleapis.com]}
  - {secret: OPENROUTER_API_KEY, hosts: [openrouter.ai]}
moved: {.config: XDG_CONFIG_HOME, .local/share: XDG_DATA_HOME}
logins: [.local/share/opencode/auth.json, .local/share/opencode/mcp-auth.json]
bring:
  - path: .config/opencode/opencode.json
    keys: &settings
      [model, small_model, default_agent, username, compaction, command, agent.*.description, agent.*.mode, agent.*.model,
       agent.*.temperature, agent.*.tools]
  - {path: .config/opencode/opencode.jsonc, keys: *settings}
  - {path: .config/opencode/tui.json, keys: [theme, keybinds, scroll_speed, diff_style]}
  - path: .config/opencode/AGENTS.md
  - path: .config/opencode/agent
  - path: .config/opencode/agents
  - path: .config/opencode/command
  - path: .config/opencode/commands
  - path: .config/opencode/skills
  - path: .agents/skills
files:
  - {path: .config/opencode/AGENTS.md, briefing: true}
  - path: .config/opencode/opencode.json
    set: {permission: allow, autoupdate: false, share: disabled}
