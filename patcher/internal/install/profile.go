package install

import "os"

// ActiveProfile returns the profile that the user has chosen in one of
// anywhere-labs' apps, which can run any. It returns "" for other installs, and
// if none was chosen. home is the install's. in and c may be nil.
func (in *Install) ActiveProfile(c *Contents, home string) string {
	if in == nil || !in.IsApp() {
		return ""
	}
	var file string
	switch u, name := currentUser(), in.identify(c).Name; {
	case name == "dsh-desktop-next", name == "dsh-plugin-desktop-beta" && isDir(under(u.appData(), betaName, "home")):
		file = under(home, "desktop-next.json")
	case name == "dsh-plugin-desktop":
		file = under(u.appData(), "DSH Desktop", "profile-selection", "state.json")
	case name == "dsh-plugin-desktop-beta":
		file = under(u.appData(), betaName, "profile-selection", "state.json")
	}
	data, _ := os.ReadFile(file)
	var state struct{ Active string }
	decode(data, &state)
	return state.Active
}
