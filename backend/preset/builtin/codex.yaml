version: 1
title: Codex
program:
  name: codex
  npm: "@openai/codex"
  folders: [.codex/packages/standalone]
  install:
    - npm install --global --prefix "$HOME/.local" --no-audit --no-fund --prefer-offline=false @openai/codex
    # npm succeeds even if it could not fetch an optional part, and that must not be cached.
    - ~/.local/bin/codex --version
args: [--dangerously-bypass-approvals-and-sandbox]
resume:
  args: [resume, --last, --include-non-interactive]
  commands: {exec: [exec, resume, --last], e: [exec, resume, --last]}
  history: .codex/sessions/*/*/*/*
unattended: [exec, e, review]
allow: [packages]
# No setting keeps it from fetching its announcements.
unasked: [raw.githubusercontent.com]
keys:
  - {secret: OPENAI_API_KEY, hosts: [api.openai.com]}
sign_in:
  secret: CODEX_CHATGPT_TOKEN
  hosts: [chatgpt.com]
  authorize_url: https://auth.openai.com/oauth/authorize
  token_url: https://auth.openai.com/oauth/token
  client_id: app_EMoamEEZ73f0CkXaXp7hrann
  scopes: [openid, profile, email, offline_access]
  params: {id_token_add_organizations: "true", codex_cli_simplified_flow: "true"}
  redirect: http://127.0.0.1:1455/auth/callback
  refresh_body: json
  claims:
    - [email]
    - ["https://api.openai.com/auth", chatgpt_account_id]
    - ["https://api.openai.com/auth", chatgpt_user_id]
    - ["https://api.openai.com/auth", chatgpt_plan_type]
    - ["https://api.openai.com/auth", chatgpt_account_is_fedramp]
moved: {.codex: CODEX_HOME}
logins: [.codex/auth.json, .codex/.credentials.json]
bring:
  - path: .codex/config.toml
    keys:
      [model, review_model, model_reasoning_effort, model_reasoning_summary, model_verbosity, personality, service_tier, web_search,
       developer_instructions, project_doc_fallback_filenames, project_doc_max_bytes, hide_agent_reasoning, notice,
       tui.theme, tui.status_line, tui.keymap, tui.alternate_screen]
  - path: .codex/AGENTS.md
  - path: .codex/prompts
  - path: .codex/skills
  - path: .agents/skills
files:
  - {path: .codex/AGENTS.md, briefing: true}
  - path: .codex/config.toml
    set:
      approval_policy: never
      sandbox_mode: danger-full-access
      check_for_update_on_startup: false
      cli_auth_credentials_store: file
      analytics: {enabled: false}
      feedback: {enabled: false}
      otel: {metrics_exporter: none}
      # Each of these calls another host at the start. The daemon also copies the program into the home.
      features: {apps: false, plugins: false, api_key_model_discovery: false, daemon_auto_start: false, daemon_updates: false}
      notice: {hide_full_access_warning: true}
      projects:
        "${project}": {trust_level: trusted}
        "${workdir}": {trust_level: trusted}
  - path: .codex/auth.json
    with: OPENAI_API_KEY
    set: {auth_mode: apikey, OPENAI_API_KEY: "${key}"}
  - path: .codex/auth.json
    with: CODEX_CHATGPT_TOKEN
    set:
      # In this mode Codex leaves refreshing to another program.
      auth_mode: chatgptAuthTokens
      last_refresh: "2100-01-01T00:00:00Z"
      tokens: {id_token: "${id_token}", access_token: "${key}", refresh_token: "", account_id: "${claim.chatgpt_account_id}"}
