package main

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

func TestPlacementIsRemembered(t *testing.T) {
	file := filepath.Join(t.TempDir(), "window.json")
	fallback := placement{Version: 1, Width: defaultWidth, Height: defaultHeight}
	if got := loadPlacement(file); got != fallback {
		t.Errorf("with no file: got %+v", got)
	}
	left := placement{Version: 1, Width: 1000, Height: 700, Corner: &corner{30, 40}, Maximised: true}
	if err := left.save(file); err != nil || !reflect.DeepEqual(loadPlacement(file), left) {
		t.Errorf("got %+v, %v; want %+v", loadPlacement(file), err, left)
	}
	for content, want := range map[string]placement{
		`{"version":1,"width":1000,"height":700,"corner":{"x":30,"y":40},"maximised":true}` + "\r\n": left,

		``:                          fallback,
		`null`:                      fallback,
		`{"version":1,"width":1000`: fallback,
		`{"version":2,"width":1000,"height":700}`:               fallback,
		`{"version":1,"width":10,"height":700}`:                 fallback,
		`{"version":1,"width":1000,"height":99999}`:             fallback,
		`{"version":1,"width":1000,"height":700,"corner":"up"}`: fallback,
	} {
		if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := loadPlacement(file); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", content, got, want)
		}
	}
}

func TestANewerPlacementIsLeft(t *testing.T) {
	const newer = `{"version":2,"width":"wide"}`
	file := filepath.Join(t.TempDir(), "window.json")
	if err := os.WriteFile(file, []byte(newer), 0o600); err != nil {
		t.Fatal(err)
	}
	err := loadPlacement(file).save(file)
	if now, _ := os.ReadFile(file); err == nil || string(now) != newer {
		t.Errorf("it is now %s: %v", now, err)
	}
}

func TestPlacementStaysOnTheScreen(t *testing.T) {
	for at, kept := range map[corner]bool{{0, 0}: true, {600, 300}: true, {601, 0}: false, {0, 301}: false, {-1, 0}: false, {0, -32000}: false} {
		if got := (placement{Width: 1000, Height: 700, Corner: &at}).within(1600, 1000); (got.Corner != nil) != kept || got.Width != 1000 {
			t.Errorf("at %v: got %+v", at, got)
		}
	}
	if got := (placement{Width: 3000, Height: 2000}).within(1600, 400); got.Width != 1600 || got.Height != minHeight {
		t.Errorf("on a smaller screen: got %+v", got)
	}
}
