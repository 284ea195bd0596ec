package project

import (
	"bytes"
	"errors"
	"io/fs"
)

// CreateFile writes a file to the root of the project at dir, and reports
// whether it did. It leaves alone whatever has that name already.
func CreateFile(dir, name string, content []byte) (bool, error) {
	p, err := open(dir)
	if err != nil {
		return false, err
	}
	defer p.close()
	if _, err = writeNew(p.root, name, bytes.NewReader(content), 0o644); errors.Is(err, fs.ErrExist) {
		return false, nil
	} else if err == nil {
		err = p.own(p.root, name, p.root, name)
	}
	return err == nil, explain(err, "Then try again.")
}
