package api

// The paths that E2B's SDK is pointed at, as E2B_API_URL and E2B_SANDBOX_URL.
const (
	E2BPath        = "/e2b"
	E2BSandboxPath = E2BPath + "/envd"
)
