package install

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"dsh-retry-five/fixtures"
)

func TestEveryFormOfRoot(t *testing.T) {
	const backup = "local-fixes/upstream-retry-five"
	for _, tt := range []struct {
		name  string
		files files
		want  Install
		forms []string
	}{
		{
			"windows",
			files{
				"程序 #1/DSH Desktop.exe": "", "程序 #1/AGENTS.md": "", "程序 #1/resources/app.asar": "",
				"程序 #1/resources/host-module-fallback.mjs": "", "程序 #1/resources/" + backup + "/app.asar": "",
				"程序 #1/resources/app.asar.unpacked/node_modules/x": "", "link": "-> 程序 #1", "run": "-> 程序 #1/DSH Desktop.exe",
			},
			Install{Root: "程序 #1", Resources: "resources", Archive: "resources/app.asar", Host: "resources/host-module-fallback.mjs", Agents: "AGENTS.md", Platform: "windows"},
			[]string{
				"程序 #1/", `程序 #1"`, `程序 #1/"`, "程序 #1 ", "link", "run", "link/resources", "link/Resources/App.asar", "link/DSH Desktop.exe",
				"link/resources/app.asar.unpacked", "link/resources/" + backup, "link/resources/" + backup + "/app.asar",
			},
		},
		{
			"another letter case on disk",
			files{"d/DSH.EXE": "", "d/Resources/App.asar": "", "d/agents.md": ""},
			Install{Root: "d", Resources: "Resources", Archive: "Resources/App.asar", Agents: "agents.md", Platform: "windows"},
			[]string{"D", "d/resources/app.asar"},
		},
		{
			"macOS",
			files{
				"DSH.app/Contents/MacOS/DSH": "", "DSH.app/Contents/Resources/app.asar": "",
				"DSH.app/Contents/Frameworks/DSH Helper.app/Contents/Resources/icon": "",
			},
			Install{Root: "DSH.app", Resources: "Contents/Resources", Archive: "Contents/Resources/app.asar", Platform: "darwin"},
			[]string{"DSH.app/Contents", "dsh.app/contents/resources", "DSH.app/Contents/Resources/app.asar", "DSH.app/Contents/MacOS/DSH", "DSH.app/Contents/Frameworks/DSH Helper.app"},
		},
		{
			"linux without an archive, with our Windows build in it",
			merge(three("d/resources/app/node_modules"), files{"d/dsh-desktop": "", "d/dsh-retry-five.exe": ""}),
			Install{Root: "d", Resources: "resources", Platform: "linux"},
			[]string{"d/dsh-desktop", "d/resources/app", "d/resources/app/node_modules"},
		},
		{
			"resources with no app around it",
			files{"d/resources/app.asar": "", "d/LICENSE": "", "d/Uninstall DSH.exe": ""},
			Install{Root: "d", Resources: "resources", Archive: "resources/app.asar"},
			[]string{"d/resources"},
		},
		{
			"bare archive",
			files{"d/app.asar": "", "d/setup.exe": "", "d/" + backup + "/app.asar": ""},
			Install{Root: "d", Resources: ".", Archive: "app.asar"},
			[]string{"d/app.asar", "d/" + backup},
		},
		{
			"node_modules in some Git repository",
			merge(three("d/node_modules"), files{"d/.git/HEAD": ""}),
			Install{Root: "d", Resources: "."},
			[]string{"d/node_modules", "d/node_modules/"},
		},
		{
			"checkout",
			merge(checkoutFiles(), files{".git": "gitdir: elsewhere", "AGENTS.md": "", "node_modules/x": ""}),
			Install{Root: ".", Resources: ".", Agents: "AGENTS.md", Checkout: true},
			[]string{"node_modules"},
		},
	} {
		t.Run(tt.name, func(t *testing.T) {
			dir := write(t, tt.files)
			t.Chdir(dir)
			want := tt.want
			want.Root = filepath.Join(dir, want.Root)
			for _, form := range append(tt.forms, tt.want.Root, want.Root) {
				if got, err := Find(form); err != nil || *got != want {
					t.Errorf("Find(%q) = %+v, %v; want %+v", form, got, err, want)
				}
			}
		})
	}
}

func TestFindRefusals(t *testing.T) {
	for _, tt := range []struct {
		root       string
		files      files
		code, word string
	}{
		{"nowhere", nil, "not-found", "does not exist"},
		{`"`, nil, "not-found", "does not exist"},
		{".", files{"notes.txt": ""}, "not-found", "not a DSH install"},
		{"notes.txt", files{"notes.txt": "", "node_modules/x": ""}, "not-found", "not a DSH install"},
		{"d/other", files{"d/other/x": "", "d/resources/app.asar": ""}, "not-found", "not a DSH install"},
		{`d" --dry-run`, files{"d/app.asar": ""}, "not-found", "options"},
		{"resources/old.asar", files{"resources/old.asar": "", "resources/app.asar": ""}, "not-found", "old.asar"},
		{"DSH.AppImage", files{"DSH.AppImage": ""}, "appimage", "read-only"},
		{".", checkoutFiles(), "not-a-checkout", "Git"},
		{"d", files{"d/resources/app.asar": "-> ../../x", "x": ""}, "outside-install", "resources/app.asar"},
		{"d", files{"d/resources": "-> ../x", "x/app.asar": ""}, "outside-install", "resources"},
	} {
		t.Run(tt.code+" "+tt.word, func(t *testing.T) {
			t.Chdir(write(t, tt.files))
			_, err := Find(tt.root)
			refused(t, err, tt.code, tt.word)
		})
	}
}

func TestHostOutsideTheInstallIsNotOffered(t *testing.T) {
	dir := write(t, files{"d/resources/app.asar": "", "d/resources/host-module-fallback.mjs": "-> ../../x", "x": ""})
	if host := find(t, filepath.Join(dir, "d")).Host; host != "" {
		t.Errorf("Host = %q", host)
	}
}

func TestAmbiguousLetterCase(t *testing.T) {
	dir := write(t, files{"resources/App.asar": "", "resources/APP.asar": ""})
	if entries, _ := os.ReadDir(filepath.Join(dir, "resources")); len(entries) != 2 {
		t.Skip("this file system ignores letter case")
	}
	_, err := Find(dir)
	refused(t, err, "ambiguous-name", "App.asar", "APP.asar")

	fixtures.Check(t, os.WriteFile(filepath.Join(dir, "resources", "app.asar"), nil, 0o644))
	if got := find(t, dir).Archive; got != "resources/app.asar" {
		t.Errorf("Archive = %q, want the exact name", got)
	}
}

func TestUsualPlaces(t *testing.T) {
	env := map[string]string{"LOCALAPPDATA": "/local", "ProgramFiles": "/programs", "HOME": "/home"}
	for goos, wanted := range map[string][]string{
		"windows": {"/local/Programs/DSH Desktop", "/local/Programs/DeepSeek Harness", "/programs/DSH Desktop"},
		"darwin":  {"/Applications/DSH Desktop.app", "/Applications/DeepSeek Harness.app", "/home/Applications/DSH Desktop.app"},
		"linux":   {"/opt/DSH Desktop", "/opt/DeepSeek Harness"},
	} {
		folders := usualFolders(goos, func(name string) string { return env[name] })
		for _, want := range wanted {
			if !slices.Contains(folders, filepath.FromSlash(want)) {
				t.Errorf("%s: %q is not among %q", goos, want, folders)
			}
		}
		if slices.Contains(folders, "DSH Desktop") {
			t.Errorf("%s: an unset variable gave a relative place", goos)
		}
	}
}

func TestDiscover(t *testing.T) {
	dir := write(t, three("project/node_modules"), files{
		"a/resources/app.asar": "", "b/resources/app.asar": "", "link": "-> a", "leftover/resources/x": "", "home/node_modules/x/index.js": "",
	})
	from := func(cwd string, folders ...string) (*Install, error) {
		t.Chdir(filepath.Join(dir, cwd))
		for i := range folders {
			folders[i] = filepath.Join(dir, folders[i])
		}
		return discover(folders)
	}
	for cwd, want := range map[string]string{".": "a", "home": "a", "b": "b", "b/resources": "b", "project": "project"} {
		if in, err := from(cwd, "gone", "a", "leftover", "link"); err != nil || in.Root != filepath.Join(dir, want) {
			t.Errorf("from %s: got %+v, %v; want %s", cwd, in, err, want)
		}
	}
	_, err := from(".", "a", "b")
	refused(t, err, "several-installs", filepath.Join(dir, "a"), filepath.Join(dir, "b"))
	_, err = from(".", "leftover")
	refused(t, err, "not-found")
}

func TestBundledNode(t *testing.T) {
	for app, rest := range map[string]files{"app": nil, "app.asar.unpacked": {"resources/app.asar": ""}} {
		bin := "resources/" + app + "/node_modules/node/bin/"
		in := find(t, write(t, rest, files{bin + "node": "", bin + "node.exe": ""}))
		want := in.Path(bin + "node")
		if hostOS == "windows" {
			want += ".exe"
		}
		for _, in.Platform = range []string{"windows", "darwin", "linux", ""} {
			if got := in.BundledNode(); in.Platform == hostOS && got != want || in.Platform != hostOS && got != "" {
				t.Errorf("%s for %q: got %q", app, in.Platform, got)
			}
		}
	}
}
