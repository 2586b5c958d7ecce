package main

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"dsh-retry-five/devtools/release/pack"
	"dsh-retry-five/fixtures"
)

// releasesPage is GitHub's, as seen from a page at the top of the repository.
const releasesPage = "../../releases/latest"

func TestNoLinkOfTheRepositoryIsDead(t *testing.T) {
	for _, dead := range deadLinks(t, os.DirFS(fixtures.Checkout())) {
		if dead != "README.md: "+releasesPage && dead != "README.zh-CN.md: "+releasesPage {
			t.Error("dead link in", dead)
		}
	}
}

func TestTheManualStandsAlone(t *testing.T) {
	files, err := pack.Manual(os.DirFS(fixtures.Checkout()))
	fixtures.Check(t, err)
	archive := fstest.MapFS{}
	for name, data := range files {
		archive[name] = &fstest.MapFile{Data: data}
	}
	checkManual(t, archive)
}

func TestTheManualLosesOnlyLinksThatWouldBeDead(t *testing.T) {
	const kept = "[a](#a) [b](https://example.com/b.md) [c](../LICENSE) [d](../README.md#d) ![e](e.png) "
	repository := fstest.MapFS{
		"LICENSE": {}, "README.md": {}, "README.zh-CN.md": {}, "docs/when-a-task-fails.md": {},
		"docs/when-a-task-fails.zh-CN.md": {Data: []byte(kept + "[`f`\n见](rules.md#f) [g](README.md) [h](../../../releases)")},
		"docs/rules.md":                   {}, "docs/e.png": {}, "docs/unshown.png": {},
	}
	files, err := pack.Manual(repository)
	fixtures.Check(t, err)
	if got := string(files["docs/when-a-task-fails.zh-CN.md"]); got != kept+"`f`\n见 g h" {
		t.Errorf("the page is %q", got)
	}
	if _, ok := files["docs/e.png"]; !ok || len(files) != 6 {
		t.Errorf("want four pages, the licence and one picture, got %q", slices.Sorted(maps.Keys(files)))
	}
	delete(repository, "docs/e.png")
	if _, err := pack.Manual(repository); err == nil {
		t.Error("a manual was made without its picture")
	}
}

func TestDeadLinksAreFound(t *testing.T) {
	got := deadLinks(t, fstest.MapFS{
		"README.md": {Data: []byte("# `/retries`, 在 DSH 中\n```\n# code\n```\n" +
			"[a](docs/a.md#whats-new) [b](#retries-在-dsh-中) [c](#code) ![d](d.png)")},
		"docs/a.md": {Data: []byte("## What's new?\n[e](../README.md) [f](README.md) [g](../README.md#whats-new)")},
	})
	want := []string{"README.md: #code", "README.md: d.png", "docs/a.md: README.md", "docs/a.md: ../README.md#whats-new"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// checkManual checks the pages of an unpacked release archive.
func checkManual(t *testing.T, archive fs.FS) {
	t.Helper()
	want := []string{"README.md", "README.zh-CN.md", "docs/when-a-task-fails.md", "docs/when-a-task-fails.zh-CN.md"}
	if got := pages(t, archive); !slices.Equal(got, want) {
		t.Errorf("the archive's pages are %q, want %q", got, want)
	}
	for _, dead := range deadLinks(t, archive) {
		t.Error("dead link in the archive's", dead)
	}
}

func pages(t *testing.T, files fs.FS) (names []string) {
	t.Helper()
	for _, pattern := range []string{"*.md", "docs/*.md", "plugin/*.md"} {
		found, err := fs.Glob(files, pattern)
		fixtures.Check(t, err)
		names = append(names, found...)
	}
	return names
}

var (
	address     = regexp.MustCompile(`\]\(([^)]*)\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)`)
	fenced      = regexp.MustCompile("(?ms)^```.*?^```")
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// deadLinks returns "PAGE: ADDRESS" for each link to a file or a heading that is not there.
func deadLinks(t *testing.T, files fs.FS) (dead []string) {
	t.Helper()
	for _, page := range pages(t, files) {
		text, err := fs.ReadFile(files, page)
		fixtures.Check(t, err)
		for _, match := range address.FindAllStringSubmatch(string(text), -1) {
			file, anchor, _ := strings.Cut(match[1], "#")
			target := page
			if file != "" {
				target = path.Join(path.Dir(page), file)
			}
			data, err := fs.ReadFile(files, target)
			if !strings.Contains(file, "://") && (err != nil || anchor != "" && !slices.Contains(anchors(data), anchor)) {
				dead = append(dead, page+": "+match[1])
			}
		}
	}
	return dead
}

// anchors returns the names that GitHub gives to a page's headings.
func anchors(page []byte) (names []string) {
	for _, match := range heading.FindAllStringSubmatch(fenced.ReplaceAllString(string(page), ""), -1) {
		names = append(names, strings.ReplaceAll(strings.ToLower(punctuation.ReplaceAllString(match[1], "")), " ", "-"))
	}
	return names
}
