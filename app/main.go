// Command draftbox-app is the desktop window around the UI.
package main

import (
	"github.com/wailsapp/wails/v2"
	"github.com/wailsapp/wails/v2/pkg/options"
)

func main() { _ = wails.Run(&options.App{}) }
