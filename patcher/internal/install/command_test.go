package install

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// command is the dsh command and the three packages, side by side in a node_modules folder.
func command(dir string) files { return merge(three(dir), files{dir + "/" + commandScript: ""}) }

// The layouts are those that npm 11, pnpm 10 and pnpm 12 make.

func npmGlobal(prefix string) files {
	pkg := prefix + "/lib/" + commandPackage
	return merge(three(pkg+"/node_modules"), files{pkg + "/lib/bin.js": "", prefix + "/bin/dsh": "-> ../lib/node_modules/" + commandScript})
}

func pnpm10(home string) files {
	return merge(command(home+"/global/5/.pnpm/id/node_modules"),
		files{home + "/dsh": "", home + "/global/5/" + commandPackage: "-> ../../.pnpm/id/" + commandPackage})
}

func pnpm12(home string) files {
	return merge(command(home+"/store/id/node_modules"), files{home + "/bin/dsh": "", home + "/global/v11/hash": "-> 1ef",
		home + "/global/v11/1ef/" + commandPackage: "-> ../../../../../store/id/" + commandPackage})
}

// alone makes home the user's folder, and takes every other lead out of the environment.
func alone(t *testing.T, home string) {
	t.Helper()
	for name := range strings.FieldsSeq(`PATH SUDO_USER DSH_HOME PNPM_HOME XDG_DATA_HOME XDG_CONFIG_HOME ProgramFiles ProgramFiles(x86)
		npm_config_prefix NPM_CONFIG_PREFIX npm_config_cache NPM_CONFIG_CACHE`) {
		t.Setenv(name, "")
	}
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"} {
		t.Setenv(name, home)
	}
	t.Chdir(t.TempDir())
}

func TestEveryFormOfTheCommand(t *testing.T) {
	const global = "p/lib/" + commandPackage
	for _, tt := range []struct {
		name  string
		files files
		root  string
		forms []string
	}{
		{"npm", npmGlobal("p"), global, []string{"p", "p/bin/dsh", global + "/lib/bin.js", "“p”", "‘p/bin/dsh’", "「p」", "'p'", "“~/p”"}},
		{"npm, patched through npm root -g", merge(npmGlobal("p"), files{"p/lib/local-fixes/x": ""}), "p/lib", []string{"p", "p/bin/dsh", global}},
		{"npm, patched through its package", merge(npmGlobal("p"), files{global + "/local-fixes/x": ""}), global, []string{"p", "p/lib/node_modules"}},
		{"npm on Windows", merge(command("bin/node_modules"), files{"bin/dsh.cmd": "", "bin/dsh": ""}), "bin", []string{"bin/DSH.cmd", "bin/dsh"}},
		{"npx", merge(command("[1]/node_modules"), files{"[1]/node_modules/.bin/dsh.cmd": ""}), "[1]", []string{"[1]/node_modules/.bin/dsh.cmd", "[1]/" + commandPackage}},
		{"pnpm 10", pnpm10("p"), "p/global/5", []string{"p", "p/dsh", "p/global/5/node_modules", "p/global/5/node_modules/" + commandScript}},
	} {
		t.Run(tt.name, func(t *testing.T) {
			dir := write(t, tt.files)
			alone(t, dir)
			t.Chdir(dir)
			for _, form := range append(tt.forms, tt.root) {
				if got := find(t, form).Root; got != filepath.Join(dir, tt.root) {
					t.Errorf("Find(%q) is in %s, want %s", form, got, tt.root)
				}
			}
			if n := len(open(t, tt.root).Modules); n != 3 {
				t.Errorf("%d modules", n)
			}
		})
	}
}

func TestPnpmsSharedStoreIsFoundAndRefused(t *testing.T) {
	t.Chdir(write(t, pnpm12("p")))
	for _, form := range []string{"p", "p/bin/dsh", "p/global/v11"} {
		_, err := find(t, form).Open()
		refused(t, err, "outside-install")
	}
}

func TestThePythonSDK(t *testing.T) {
	const unix, windows = "project/.venv/lib/python3.12/site-packages", "env/Lib/site-packages"
	const runtime = "/deepseek_harness_runtime/runtime/deepseek-harness-sdk-runtime-x64"
	dir := write(t, files{unix + runtime: "", windows + runtime + ".exe": "", "project/.venv/bin/dsh": "", "env/Scripts/dsh.exe": "",
		"deepseek-harness-sdk-runtime-linux-x64": "", "other/lib/python3.12/site-packages/pip/x": ""})
	alone(t, dir)
	for _, form := range []string{"project", "project/.venv", "project/.venv/bin/dsh", unix, unix + runtime, filepath.Dir(unix + runtime),
		"env", "env/Scripts/dsh.exe", "deepseek-harness-sdk-runtime-linux-x64"} {
		_, err := Find(filepath.Join(dir, form))
		refused(t, err, "home-needed", "Python SDK")
	}
	_, err := Find(filepath.Join(dir, "other"))
	refused(t, err, "not-found")

	t.Setenv("PATH", filepath.Join(dir, "project/.venv/bin"))
	if _, err := discover(nil); !errors.Is(err, ErrSDK) {
		t.Errorf("with its environment active: %v", err)
	}
}

func TestWhereTheCommandIsLookedFor(t *testing.T) {
	for _, tt := range []struct {
		name          string
		files         files
		variable, dir string
	}{
		{"PATH", npmGlobal("p"), "PATH", "p/bin"},
		{"pnpm on PATH", pnpm12("p"), "PATH", "p/bin"},
		{"beside a linked Node", merge(npmGlobal("p"), files{"p/bin/node": "", "links/node": "-> ../p/bin/node"}), "PATH", "links"},
		{"npm's variable", npmGlobal("p"), "NPM_CONFIG_PREFIX", "p"},
		{".npmrc", merge(npmGlobal("全局 p"), files{".npmrc": "\uFEFF;prefix=/old\r\nprefix = \"~/全局 p\"\r\n"}), "", ""},
		{"npm on Windows", command("npm/node_modules"), "", ""},
		{"nvm", npmGlobal(".nvm/versions/node/v24.1.0"), "", ""},
		{"PNPM_HOME", pnpm10("p"), "PNPM_HOME", "p"},
		{"pnpm's default", pnpm10(".local/share/pnpm"), "", ""},
		{"npx", merge(command(".npm/_npx/1a/node_modules"), pkg(".npm/_npx/2b/node_modules/other", "1")), "", ""},
		{"npx on Windows", command("npm-cache/_npx/1a/node_modules"), "", ""},
		{"npx with its cache moved", merge(command("c/_npx/1a/node_modules"), files{".npmrc": "cache=~/c"}), "", ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			home := write(t, tt.files)
			alone(t, home)
			if tt.variable != "" {
				t.Setenv(tt.variable, filepath.Join(home, tt.dir))
			}
			if in, err := discover(nil, commandOnPath, currentUser().storedCommands); err != nil || !strings.HasPrefix(in.Root, home) {
				t.Errorf("got %+v, %v", in, err)
			}
		})
	}
}

// Each step adds a likelier install, which must then be the one that is chosen.
func TestTheLikeliestInstallIsChosen(t *testing.T) {
	home := write(t, command(".npm/_npx/1/node_modules"), command(".npm/_npx/2/node_modules"), command("web/node_modules"),
		npmGlobal("first"), npmGlobal("second"), npmGlobal("here"), three("custom/resources/app/node_modules"),
		files{"custom/DSH.exe": "", "usual/resources/app.asar": "", "chat/Chat.exe": "", "chat/resources/app/package.json": "{}"})
	alone(t, home)
	at := func(name string) string { return filepath.Join(home, name) }
	var folders []string
	expect := func(want string) {
		t.Helper()
		if in, err := discover(folders, currentUser().searches()...); err != nil || !strings.HasPrefix(in.Root, at(want)) {
			t.Fatalf("got %+v, %v; want %s", in, err, want)
		}
	}
	_, err := discover(nil, currentUser().searches()...)
	refused(t, err, "several-installs", at(".npm/_npx/1"), at(".npm/_npx/2"))

	defer start(t, at("node.exe"), home, at("web/node_modules/"+commandScript), "web")()
	expect("web")
	t.Setenv("PATH", at("first/bin")+string(os.PathListSeparator)+at("second/bin"))
	defer start(t, at("chat/Chat.exe"), home)() // an Electron app that is not DSH
	expect("first")
	defer start(t, at("custom/DSH.exe"), home)()
	expect("custom")
	t.Chdir(at("here"))
	expect("here")
	folders = []string{at("usual")}
	expect("usual")

	var all []string
	for _, in := range All() {
		if rel, ok := strings.CutPrefix(filepath.ToSlash(in.Root), filepath.ToSlash(home)+"/"); ok {
			all = append(all, strings.TrimSuffix(rel, "/lib/"+commandPackage))
		}
	}
	if want := []string{"here", "custom", "first", "web", "second", ".npm/_npx/1", ".npm/_npx/2"}; !slices.Equal(all, want) {
		t.Errorf("All() = %q, want %q", all, want)
	}
}
