package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/wailsapp/wails/v2/pkg/runtime"
)

const (
	placementVersion = 1

	minWidth, minHeight         = 900, 560
	defaultWidth, defaultHeight = 1280, 800
	maxSide                     = 16384
)

// placement is the window's size and place when it is not maximised.
type placement struct {
	Version int `json:"version"`
	Width   int `json:"width"`
	Height  int `json:"height"`
	// Corner is absent for a window in the middle of the screen.
	Corner    *corner `json:"corner,omitempty"`
	Maximised bool    `json:"maximised"`
}

type corner struct {
	X int `json:"x"`
	Y int `json:"y"`
}

// loadPlacement gives the default for a file that is missing, damaged or of another version.
func loadPlacement(path string) placement {
	var p placement
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &p) != nil || p.Version != placementVersion ||
		p.Width < minWidth || p.Height < minHeight || max(p.Width, p.Height) > maxSide {
		return placement{Version: placementVersion, Width: defaultWidth, Height: defaultHeight}
	}
	return p
}

// save needs no care for a crash, since a damaged file means the default.
func (p placement) save(path string) error {
	var old struct{ Version int }
	if data, err := os.ReadFile(path); err == nil && json.Unmarshal(data, &old) == nil && old.Version > placementVersion {
		return fmt.Errorf("%s is in format %d, and this Draftbox knows only %d", path, old.Version, placementVersion)
	}
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(data, '\n'), 0o600)
}

// within fits the window to a screen, and centres one that would not lie wholly on it.
func (p placement) within(width, height int) placement {
	p.Width, p.Height = max(minWidth, min(p.Width, width)), max(minHeight, min(p.Height, height))
	if at := p.Corner; at != nil && (at.X < 0 || at.Y < 0 || at.X > width-p.Width || at.Y > height-p.Height) {
		p.Corner = nil
	}
	return p
}

// restore moves the window, which has opened at its size, on the screen that the system chose.
func restore(ctx context.Context, p placement) {
	screens, _ := runtime.ScreenGetAll(ctx)
	for _, screen := range screens {
		if !screen.IsCurrent || p.Maximised {
			continue
		}
		fitted := p.within(screen.Size.Width, screen.Size.Height)
		if fitted.Width != p.Width || fitted.Height != p.Height {
			runtime.WindowSetSize(ctx, fitted.Width, fitted.Height)
			runtime.WindowCenter(ctx)
		}
		if at := fitted.Corner; at != nil {
			runtime.WindowSetPosition(ctx, at.X, at.Y)
		}
	}
}

// measure returns the window's placement. A maximised one keeps the size that it had before.
func measure(ctx context.Context, p placement) placement {
	p.Maximised = runtime.WindowIsMaximised(ctx)
	if runtime.WindowIsNormal(ctx) {
		p.Width, p.Height = runtime.WindowGetSize(ctx)
		p.Corner = new(corner)
		p.Corner.X, p.Corner.Y = runtime.WindowGetPosition(ctx)
	}
	return p
}
