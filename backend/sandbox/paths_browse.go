package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/draftbox-dev/draftbox/backend/api"
	"github.com/draftbox-dev/draftbox/backend/guard/auth"
	"github.com/draftbox-dev/draftbox/backend/paths/hostpath"
)

const (
	maxSubfolders = 1000
	maxProjects   = 20
)

// Folder lists the folders in one of the host's, and says whether it can be a project.
func (s *Service) Folder(caller auth.Caller, path string) (api.Folder, error) {
	if err := caller.May(auth.NameHostPaths); err != nil {
		return api.Folder{}, err
	}
	dir, err := resolveFolder(path)
	if err != nil {
		return api.Folder{}, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return api.Folder{}, errNoFolder(path, err)
	}
	folder := api.Folder{Path: api.Text(dir), Folders: []api.Subfolder{}}
	if parent := filepath.Dir(dir); parent != dir {
		folder.Parent = api.Text(parent)
	}
	_, err = s.resolveProject(caller, dir)
	folder.Refusal, _ = errors.AsType[*api.Error](err)
	slices.SortStableFunc(entries, func(a, b fs.DirEntry) int { return cmp.Compare(strings.ToLower(a.Name()), strings.ToLower(b.Name())) })
	for _, entry := range entries {
		sub := filepath.Join(dir, entry.Name())
		if strings.HasPrefix(entry.Name(), ".") || !leadsToFolder(entry, sub) {
			continue
		}
		if folder.Truncated = len(folder.Folders) == maxSubfolders; folder.Truncated {
			break
		}
		_, noGit := os.Lstat(filepath.Join(sub, ".git"))
		folder.Folders = append(folder.Folders, api.Subfolder{Name: api.Text(entry.Name()), Path: api.Text(sub), Git: noGit == nil})
	}
	return folder, nil
}

func leadsToFolder(entry fs.DirEntry, path string) bool {
	if entry.Type()&(fs.ModeSymlink|fs.ModeIrregular) == 0 {
		return entry.IsDir()
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// resolveFolder returns a path as people type it, absolute and without links.
func resolveFolder(typed string) (string, error) {
	path := typed
	if rest, ok := strings.CutPrefix(cmp.Or(path, "~"), "~"); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", errNoFolder("~", err)
		}
		path = home + rest
	}
	if !filepath.IsAbs(path) {
		return "", api.Errorf(api.CodeInvalidRequest, "%.200q is not an absolute path", typed).Hintf("Give the whole path, or start with ~/.")
	}
	dir, err := hostpath.Real(path)
	if err != nil {
		return "", errNoFolder(typed, err)
	}
	return dir, nil
}

func errNoFolder(path string, err error) error {
	if errors.Is(err, fs.ErrPermission) {
		return api.Errorf(api.CodeInvalidProject, "you may not read the folder %.200q", path).Hintf("Choose another, or change its permissions.")
	}
	return api.Errorf(api.CodeNotFound, "there is no folder %.200q", path).Hintf("Check the path.")
}

// Projects lists those that were used last and can still be, newest first.
func (s *Service) Projects(ctx context.Context, caller auth.Caller) ([]api.Text, error) {
	if err := caller.May(auth.NameHostPaths); err != nil {
		return nil, err
	}
	rows, err := s.Store.ListProjectsOfRuns(ctx)
	if err != nil {
		return nil, err
	}
	used := map[string]int64{}
	for _, row := range rows {
		used[row.Project] = row.UsedAt
	}
	for _, b := range s.boxes() {
		if r := b.row(); r.State != api.Unknown {
			used[r.Project] = max(used[r.Project], r.CreatedAt.UnixNano())
		}
	}
	list := []api.Text{}
	for _, project := range slices.SortedFunc(maps.Keys(used), func(a, b string) int { return cmp.Compare(used[b], used[a]) }) {
		if _, err := s.resolveProject(caller, project); err != nil || strings.HasPrefix(filepath.Base(project), doctorPrefix) {
			continue
		}
		if list = append(list, api.Text(project)); len(list) == maxProjects {
			break
		}
	}
	return list, nil
}
