package install

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dsh-retry-five/patcher/msg"
)

// A HomeDir is where a harness keeps its profiles, conversations and settings.
type HomeDir struct {
	// Dir is absolute, with links resolved. The folder need not exist yet.
	Dir string
	// Label names it without an absolute path, such as "~/.dsh" or "$DSH_HOME".
	Label string
}

// Two of anywhere-labs' apps, by the names of their folders.
const nextName, betaName = "DSH NEXT", "DSH Desktop Beta"

var giveHome = msg.T("add --home with the folder that DSH uses as DSH_HOME, which holds its profiles folder",
	"请加上 --home 并给出 DSH 数据目录（即 DSH_HOME，其中有 profiles 文件夹）")

// FindHome returns the home that a person typed, which must exist. If typed is
// "", it returns the one that the install would use. With no install, or an app
// that we do not know, that is DSH_HOME, else the only home that the user has.
//
// in and c may be nil.
func FindHome(typed string, in *Install, c *Contents) (HomeDir, error) {
	u := currentUser()
	if typed != "" {
		dir, err := resolveTyped(typed, msg.T("correct the path or, if it is to be a new home, make the folder first",
			"请更正路径；如果要用一个新的 DSH 数据目录，请先创建该文件夹"))
		if err == nil && !isDir(dir) {
			err = msg.Refuse("not-found", msg.T("%s is not a folder", "%s 不是文件夹", typed), giveHome)
		}
		return u.homeAt(dir, "…/"+filepath.Base(dir)), err
	}
	home := u.productHome(in, c)
	home = cmp.Or(home, u.configuredHome())
	if home.Dir != "" {
		return home, nil
	}

	var labels []string
	for _, known := range u.knownHomes() {
		if isDir(known.Dir) {
			home, labels = known, append(labels, known.Label)
		}
	}
	switch len(labels) {
	case 0:
		return HomeDir{}, msg.Refuse("home-needed", msg.T("found no DSH home", "没有找到 DSH 数据目录"), giveHome)
	case 1:
		return home, nil
	}
	return HomeDir{}, msg.Refuse("home-needed",
		msg.T("found %d DSH homes:\n  %s", "找到 %d 个 DSH 数据目录：\n  %s", len(labels), strings.Join(labels, "\n  ")), giveHome)
}

// HomeConfigured reports whether DSH_HOME is set.
func HomeConfigured() bool { return currentUser().configuredHome().Dir != "" }

// productHome returns the home that the install would use, if we know the product.
func (u user) productHome(in *Install, c *Contents) HomeDir {
	if in == nil {
		return HomeDir{}
	}
	shared := cmp.Or(u.configuredHome(), u.dotHome(".dsh"))
	if !in.IsApp() {
		return shared
	}
	switch p := in.identify(c); {
	case p.Name == "dsh-desktop-next":
		return u.nextHome(nextName, ".dsh")
	case p.Name == "dsh-plugin-desktop-beta" && isDir(under(u.appData(), betaName, "home")):
		// Only the later betas, which are built as DSH NEXT is, make that folder.
		return u.nextHome(betaName, ".dsh-beta")
	case p.official || p.Name == scope+"dsh-desktop":
		return shared
	case p.Name == "dsh-plugin-desktop":
		return cmp.Or(u.chosenHome("DSH Desktop"), shared)
	case p.Name == "dsh-plugin-desktop-beta":
		// Early betas shared the stable app's home.
		if own := u.dotHome(".dsh-beta"); isDir(own.Dir) {
			shared = cmp.Or(u.configuredHome(), own)
		}
		return cmp.Or(u.chosenHome(betaName), shared)
	case filepath.IsLocal(p.Identity.UserDataDirectory):
		return u.desktopHome(p.Identity.UserDataDirectory)
	case p.Name == "dsh-desktop":
		return u.desktopHome(p.Name)
	}
	return HomeDir{}
}

// knownHomes lists the homes of the products that we know, whether they exist or not.
func (u user) knownHomes() (homes []HomeDir) {
	for _, home := range []HomeDir{
		u.dotHome(".dsh"), u.configuredHome(), u.desktopHome("dsh-desktop"), u.chosenHome("DSH Desktop"),
		u.nextHome(nextName, ".dsh"), u.chosenHome(betaName), u.nextHome(betaName, ".dsh-beta"),
	} {
		if home.Dir != "" && !slices.ContainsFunc(homes, func(have HomeDir) bool { return have.Dir == home.Dir }) {
			homes = append(homes, home)
		}
	}
	return homes
}

func (u user) dotHome(name string) HomeDir { return u.homeAt(under(u.home, name), "~/"+name) }

func (u user) configuredHome() HomeDir {
	if dir := os.Getenv("DSH_HOME"); strings.TrimSpace(dir) != "" {
		return u.homeAt(u.expand(dir), "$DSH_HOME")
	}
	return HomeDir{}
}

// desktopHome is the home of dataelement's app, which sets DSH_HOME itself.
func (u user) desktopHome(userData string) HomeDir {
	return u.homeAt(under(u.appData(), userData, "harness"), "<appData>/"+userData+"/harness")
}

// chosenHome is the home that the user has picked in anywhere-labs' app, if any.
func (u user) chosenHome(userData string) HomeDir {
	data, _ := os.ReadFile(under(u.appData(), userData, "data-directory", "state.json"))
	var state struct{ ActiveHome string }
	decode(data, &state)
	return u.homeAt(state.ActiveHome, "<activeHome>")
}

// nextHome is the home of DSH NEXT and of the apps that are built as it is. They ignore DSH_HOME.
func (u user) nextHome(userData, usual string) HomeDir {
	data, _ := os.ReadFile(under(u.appData(), userData, "home", "desktop-next-location.json"))
	var location struct{ Home string }
	decode(data, &location)
	if filepath.IsAbs(location.Home) {
		return u.homeAt(location.Home, "…/"+filepath.Base(location.Home))
	}
	if dir := os.Getenv("DSH_DESKTOP_NEXT_HOME"); filepath.IsAbs(dir) {
		return u.homeAt(dir, "$DSH_DESKTOP_NEXT_HOME")
	}
	return u.dotHome(usual)
}

// homeAt returns the home in dir, or none for "". label serves where dir lies
// outside the user's folder.
func (u user) homeAt(dir, label string) HomeDir {
	abs, err := filepath.Abs(dir)
	if dir == "" || err != nil {
		return HomeDir{}
	}
	if rel, inside := (&Install{Root: u.home}).relative(abs); inside && rel != "." {
		label = "~/" + rel
	}
	return HomeDir{resolveExisting(abs), label}
}

// resolveExisting resolves the links in as much of an absolute path as exists.
func resolveExisting(name string) string {
	if resolved, err := filepath.EvalSymlinks(name); err == nil {
		return resolved
	}
	if parent := filepath.Dir(name); parent != name {
		return filepath.Join(resolveExisting(parent), filepath.Base(name))
	}
	return name
}

func isDir(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}
