package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/draftbox-dev/draftbox/backend/api"
)

func readSecretValue(name string) (api.Text, error) {
	value, err := readHidden("Value of " + name)
	// PowerShell's > writes UTF-16.
	if err == nil && (strings.HasPrefix(value, "\xff\xfe") || strings.HasPrefix(value, "\xfe\xff")) && strings.ContainsRune(value, 0) {
		err = api.Errorf(api.CodeInvalidRequest, "the value of %s is UTF-16 text", name).Hintf("Save it as UTF-8, or paste it at the prompt.")
	}
	return api.Text(value), err
}

// readHidden reads all of stdin, or from a terminal one line without echo.
func readHidden(prompt string) (string, error) {
	if !isTerminal(os.Stdin) {
		data, err := io.ReadAll(io.LimitReader(os.Stdin, 2*api.MaxSecretBytes))
		if text := api.TrimSecret(string(data)); len(text) <= api.MaxSecretBytes {
			return text, err
		}
		return "", errLongSecret()
	}
	// Raw, since a terminal's own line holds as little as 1,024 bytes, and Ctrl-C must bring the echo back.
	saved, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return "", err
	}
	defer func() {
		_ = term.Restore(int(os.Stdin.Fd()), saved)
		fmt.Fprintln(os.Stderr)
	}()
	fmt.Fprintf(os.Stderr, "%s (not shown): ", prompt)
	return readTyped(bufio.NewReaderSize(rawInput(), 2*api.MaxSecretBytes))
}

func errLongSecret() error {
	return api.Errorf(api.CodeTooLarge, "the input is over %d KiB", api.MaxSecretBytes>>10).Hintf("Show a large file with --mount.")
}

func readTyped(keys *bufio.Reader) (string, error) {
	const ctrlC, ctrlD, backspace, ctrlU, del = 3, 4, 8, 21, 127
	var line []byte
	for len(line) <= api.MaxSecretBytes {
		switch key, err := keys.ReadByte(); {
		case err != nil:
			return "", err
		case key == ctrlC:
			return "", exitCode(exitSignal + syscall.SIGINT)
		case key == '\r' || key == '\n' || key == ctrlD:
			if rest, _ := keys.Peek(keys.Buffered()); strings.TrimSpace(string(rest)) != "" {
				return "", api.Errorf(api.CodeInvalidRequest, "the prompt takes one line, and more were pasted").Hintf("Pass a file instead, with < FILE.")
			}
			return string(line), nil
		case key == backspace || key == del:
			_, size := utf8.DecodeLastRune(line)
			line = line[:len(line)-size]
		case key == ctrlU:
			line = nil
		default:
			line = append(line, key)
		}
	}
	return "", errLongSecret()
}
