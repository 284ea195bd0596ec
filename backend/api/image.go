package api

import "time"

// HostImage is the machine's own system folders and the user's toolchains.
const HostImage = "host"

// The events about images. Their detail starts with the image's name.
const (
	EventImageAdded   = "image.added"
	EventImageRemoved = "image.removed"
	EventImagePushed  = "image.pushed"
)

// The codes of failures with images.
const (
	CodeInvalidImage        Code = "invalid_image"
	CodeRegistryDenied      Code = "registry_denied"
	CodeRegistryUnreachable Code = "registry_unreachable"
)

// PullImage names an image in a registry.
type PullImage struct {
	Name     string `json:"name" example:"debian:12"`
	Platform string `json:"platform,omitempty" example:"linux/arm64" doc:"By default that of the default machine."`
}

// PushImage sends an image to a registry.
type PushImage struct {
	Name string `json:"name"`
	To   string `json:"to,omitempty" example:"registry.example.com/team/tools:1" doc:"By default its name."`
}

// Image is a root file system in layers.
type Image struct {
	Name       string    `json:"name"`
	Digest     string    `json:"digest" doc:"Of its OCI manifest."`
	Platform   string    `json:"platform" example:"linux/amd64"`
	Source     string    `json:"source" enum:"pull,import,commit,setup"`
	Bytes      int64     `json:"bytes" doc:"Of its layers as they are stored, some of which other images may share."`
	Layers     int       `json:"layers"`
	Entrypoint []Text    `json:"entrypoint,omitempty"`
	Command    []Text    `json:"command,omitempty"`
	Sandboxes  []string  `json:"sandboxes" doc:"The names of those that lie on it."`
	CreatedAt  time.Time `json:"created_at"`
}

// CommitImage names the image that a sandbox's root is to become.
type CommitImage struct {
	Name string `json:"name" example:"tools:1"`
}

// ImageTransfer is a pull, a push or an import that is under way.
type ImageTransfer struct {
	Name       string    `json:"name"`
	Action     string    `json:"action" enum:"pull,push,import"`
	Bytes      int64     `json:"bytes"`
	TotalBytes int64     `json:"total_bytes,omitempty" doc:"Absent where it is not known."`
	StartedAt  time.Time `json:"started_at"`
}
