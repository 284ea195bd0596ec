package sandbox

import (
	"context"
	"path"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/sandbox/intent"
	"github.com/draftbox-dev/draftbox/guest/tree"
)

// maxRuleFile is how much is read of a file that only guides a choice.
const maxRuleFile = 1 << 20

// Intent returns the shell line for test, build, format, lint or bench: the profile's, or else one that suits the draft.
func (s *Service) Intent(ctx context.Context, caller auth.Caller, name, kind, workdir string) (string, error) {
	b, err := s.find(caller, auth.Work, name)
	if err != nil {
		return "", err
	}
	r := b.row()
	if line := r.Intents[kind]; line != "" {
		return line, nil
	}
	files, err := s.openFiles(ctx, caller, name)
	if err != nil {
		return "", err
	}
	dir := r.relativePath(r.startDir(api.CreateRun{Workdir: api.Text(workdir)}))
	for up := ""; ; up, dir = up+"../", path.Dir(dir) {
		info, err := files.stat(dir + "/.")
		if err != nil {
			return "", err
		}
		folder := intent.Folder{Up: up, Read: func(name string) string {
			data, _ := files.read(dir+"/"+name, maxRuleFile)
			return string(data)
		}}
		for _, entry := range info.Entries {
			folder.Names = append(folder.Names, entry.Name)
		}
		if line := intent.Detect(kind, folder); line != "" {
			return line, nil
		}
		if dir == "." || !tree.ValidPath(dir) {
			return "", api.Errorf(api.CodeNotFound, "the profile %s has no intent %s, and no Go, Node, Python, Rust or Java project here offers one", r.Profile, kind).
				Hintf("Give the command to `run`, or set `workdir` to the folder with the code. A person can set `intents: {%s: ...}` in the profile of new sandboxes.", kind)
		}
	}
}
