package pack

import (
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
)

// userPages are all the pages that a user needs. The others are reference.
var userPages = []string{"README.md", "README.zh-CN.md", "docs/when-a-task-fails.md", "docs/when-a-task-fails.zh-CN.md"}

// link matches [text](address) and ![text](address), the only links that our pages use.
var link = regexp.MustCompile(`(!?)\[([^\]]*)\]\(([^)]*)\)`)

// Manual returns what a release archive holds to be read, by path: the users'
// pages, the pictures that they show, and the licence. A link to any other file
// of the repository would be dead there, so it becomes plain text.
func Manual(repository fs.FS) (map[string][]byte, error) {
	texts := append([]string{"LICENSE"}, userPages...)
	var pictures []string
	files := map[string][]byte{}
	for _, name := range texts {
		text, err := fs.ReadFile(repository, name)
		if err != nil {
			return nil, err
		}
		files[name] = link.ReplaceAllFunc(text, func(whole []byte) []byte {
			parts := link.FindSubmatch(whole)
			file, _, _ := strings.Cut(string(parts[3]), "#")
			switch target := path.Join(path.Dir(name), file); {
			case file == "", strings.Contains(file, "://"):
			case len(parts[1]) > 0:
				pictures = append(pictures, target)
			case !slices.Contains(texts, target):
				return parts[2]
			}
			return whole
		})
	}
	for _, name := range pictures {
		picture, err := fs.ReadFile(repository, name)
		if err != nil {
			return nil, err
		}
		files[name] = picture
	}
	return files, nil
}
