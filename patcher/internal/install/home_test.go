package install

import (
	"encoding/json"
	"os"
	osuser "os/user"
	"path/filepath"
	"slices"
	"testing"

	"dsh-retry-five/fixtures"
)

func app(manifest string) files {
	return merge(three("resources/app/node_modules"), files{"resources/app/package.json": manifest})
}

func TestEachProductsHome(t *testing.T) {
	const desktop = "appData/dsh-desktop/harness"
	for _, tt := range []struct {
		name                string
		files               files
		plain, withVariable string
	}{
		{"the command", three("node_modules"), ".dsh", "custom"},
		{"the makers' app", app(`{"name":"@deepseek-ai/dsh-desktop"}`), ".dsh", "custom"},
		{"the makers' layout", merge(app("{}"), three("resources/app/dsh/node_modules")), ".dsh", "custom"},
		{"dataelement's", app("\uFEFF" + `{"name":"dsh-desktop"}`), desktop, desktop},
		{"a rebrand", app(`{"name":"dsh-desktop","dshDesktopIdentity":{"userDataDirectory":"b"}}`), "appData/b/harness", "appData/b/harness"},
		{"anywhere-labs'", app(`{"name":"dsh-plugin-desktop"}`), ".dsh", "custom"},
		{"anywhere-labs' beta, with a home chosen", app(`{"name":"dsh-plugin-desktop-beta"}`), "选定", "选定"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			home := write(t)
			alone(t, home)
			state, err := json.Marshal(map[string]string{"activeHome": filepath.Join(home, "选定")})
			fixtures.Check(t, err)
			appData := write(t, files{"DSH Desktop Beta/data-directory/state.json": string(state)})
			t.Setenv("APPDATA", filepath.Join(home, "appData"))
			fixtures.Check(t, os.MkdirAll(filepath.Dir(currentUser().appData()), 0o755))
			fixtures.Check(t, os.Rename(appData, currentUser().appData()))
			in := find(t, write(t, tt.files))
			for variable, want := range map[string]string{" ": tt.plain, "~/custom": tt.withVariable} {
				t.Setenv("DSH_HOME", variable)
				want = filepath.Join(home, want)
				if rel, inside := (&Install{Root: filepath.Join(home, "appData")}).relative(want); inside {
					want = filepath.Join(currentUser().appData(), rel)
				}
				got, err := FindHome("", in, nil)
				if err != nil || got.Dir != want || currentUser().expand(got.Label) != want {
					t.Errorf("with DSH_HOME=%q: got %+v, %v; want %s", variable, got, err, want)
				}
			}
		})
	}
}

func TestTheHomeOfNextAndTheLaterBetas(t *testing.T) {
	for _, tt := range []struct{ name, userData, usual string }{
		{"dsh-desktop-next", "DSH NEXT", ".dsh"}, {"dsh-plugin-desktop-beta", "DSH Desktop Beta", ".dsh-beta"},
	} {
		home := write(t)
		alone(t, home)
		t.Setenv("APPDATA", filepath.Join(home, "appData"))
		t.Setenv("DSH_HOME", filepath.Join(home, "ignored"))
		in, own := find(t, write(t, app(`{"name":"`+tt.name+`"}`))), filepath.Join(currentUser().appData(), tt.userData, "home")
		fixtures.Check(t, os.MkdirAll(own, 0o755))
		uses := func(want string) {
			t.Helper()
			if got, err := FindHome("", in, nil); err != nil || got != (HomeDir{filepath.Join(home, want), "~/" + want}) {
				t.Errorf("%s: got %+v, %v; want %s", tt.name, got, err, want)
			}
		}
		t.Setenv("DSH_DESKTOP_NEXT_HOME", "")
		uses(tt.usual)
		t.Setenv("DSH_DESKTOP_NEXT_HOME", filepath.Join(home, "set"))
		uses("set")
		location, err := json.Marshal(map[string]string{"home": filepath.Join(home, "选定")})
		fixtures.Check(t, err)
		fixtures.Check(t, os.WriteFile(filepath.Join(own, "desktop-next-location.json"), location, 0o644))
		uses("选定")

		for goos, name := range map[string]string{"windows": tt.userData, "darwin": tt.userData + ".app", "linux": tt.userData} {
			if !slices.ContainsFunc(usualFolders(goos, func(string) string { return home }), func(folder string) bool { return filepath.Base(folder) == name }) {
				t.Errorf("%s is not looked for on %s", name, goos)
			}
		}
	}
}

func TestTheHomeOfAPackedApp(t *testing.T) {
	root := write(t, files{"resources/x": ""})
	pack(t, filepath.Join(root, "resources/app.asar"), "", three("node_modules"), files{"package.json": `{"name":"dsh-desktop"}`})
	alone(t, write(t))
	for _, c := range []*Contents{nil, open(t, root)} {
		if got, err := FindHome("", find(t, root), c); err != nil || got != currentUser().desktopHome("dsh-desktop") {
			t.Errorf("got %+v, %v", got, err)
		}
	}
}

func TestAHomeIsNeverGuessedAmongSeveral(t *testing.T) {
	home := write(t)
	alone(t, home)
	for _, in := range []*Install{nil, find(t, write(t, app(`{"name":"unknown"}`)))} {
		t.Setenv("DSH_HOME", "")
		_, err := FindHome("", in, nil)
		refused(t, err, "home-needed", "no DSH home")

		desktop := currentUser().desktopHome("dsh-desktop")
		fixtures.Check(t, os.MkdirAll(desktop.Dir, 0o755))
		if got, err := FindHome("", in, nil); err != nil || got != desktop {
			t.Errorf("with one home: got %+v, %v", got, err)
		}
		fixtures.Check(t, os.Mkdir(filepath.Join(home, ".dsh"), 0o755))
		_, err = FindHome("", in, nil)
		refused(t, err, "home-needed", "~/.dsh", desktop.Label)

		elsewhere := write(t)
		t.Setenv("DSH_HOME", elsewhere)
		if got, err := FindHome("", in, nil); err != nil || got != (HomeDir{elsewhere, "$DSH_HOME"}) {
			t.Errorf("with DSH_HOME: got %+v, %v", got, err)
		}
		fixtures.Check(t, os.Remove(desktop.Dir))
		fixtures.Check(t, os.Remove(filepath.Join(home, ".dsh")))
	}
}

func TestATypedHome(t *testing.T) {
	dir := write(t, files{"我的 Home/cordis.patch.yml": "", "link": "-> 我的 Home"})
	alone(t, write(t))
	t.Chdir(dir)
	for _, form := range []string{"我的 home/", "“我的 Home”", "link"} {
		if got, err := FindHome(form, nil, nil); err != nil || got != (HomeDir{filepath.Join(dir, "我的 Home"), "…/我的 Home"}) {
			t.Errorf("%s: got %+v, %v", form, got, err)
		}
	}
	_, err := FindHome("typo", nil, nil)
	refused(t, err, "not-found", "does not exist")
	_, err = FindHome("link/cordis.patch.yml", nil, nil)
	refused(t, err, "not-found", "not a folder")
}

func TestUnderSudoTheHomeIsTheUsers(t *testing.T) {
	account, err := osuser.Lookup("daemon")
	if err != nil {
		t.Skip("there is no account named daemon to play the user")
	}
	home := write(t)
	alone(t, home)
	t.Setenv("SUDO_USER", account.Username)
	if os.Geteuid() == 0 { // after "sudo -u", the variable names someone else
		home = account.HomeDir
	}
	got, err := FindHome("", find(t, write(t, three("node_modules"))), nil)
	if want := resolveExisting(filepath.Join(home, ".dsh")); err != nil || got != (HomeDir{want, "~/.dsh"}) {
		t.Errorf("got %+v, %v; want %s", got, err, want)
	}
}
