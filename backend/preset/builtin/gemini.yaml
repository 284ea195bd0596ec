version: 1
title: Gemini CLI
program:
  name: gemini
  npm: "@google/gemini-cli"
  install:
    - npm install --global --prefix "$HOME/.local" --no-audit --no-fund --prefer-offline=false @google/gemini-cli
    # npm succeeds even if it could not fetch an optional part, and that must not be cached.
    - ~/.local/bin/gemini --version
args: [--approval-mode=yolo]
resume:
  args: [--resume=latest]
  history: .gemini/tmp/*/chats/*
unattended: [-p, --prompt]
env:
  GEMINI_CLI_TRUST_WORKSPACE: "true"
  GEMINI_SANDBOX: "false"
allow: [packages]
keys:
  - {secret: GEMINI_API_KEY, hosts: [generativelanguage.googleapis.com]}
logins: [.gemini/oauth_creds.json, .gemini/google_accounts.json, .gemini/mcp-oauth-tokens.json, .gemini/.env]
bring:
  - path: .gemini/settings.json
    keys: [model.name, ui, general.vimMode, context.fileName, context.fileFiltering, tools.exclude]
  - path: .gemini/GEMINI.md
  - {path: .gemini/commands, extension: .toml}
  - path: .gemini/agents
  - path: .gemini/skills
  - path: .agents/skills
files:
  - {path: .gemini/GEMINI.md, briefing: true}
  - path: .gemini/settings.json
    set:
      general: {enableAutoUpdate: false, enableAutoUpdateNotification: false}
      privacy: {usageStatisticsEnabled: false}
      telemetry: {enabled: false}
      ide: {hasSeenNudge: true}
      security:
        auth: {selectedType: gemini-api-key}
        folderTrust: {enabled: false}
