package install

import (
	"cmp"
	"os"
	osuser "os/user"
	"path/filepath"
	"strings"
)

// A user is the person whose DSH we look for: under sudo, the one who typed it.
type user struct {
	home string // "" if unknown
}

func currentUser() user {
	if name := os.Getenv("SUDO_USER"); name != "" && os.Geteuid() == 0 {
		if account, err := osuser.Lookup(name); err == nil {
			return user{account.HomeDir}
		}
	}
	home, _ := os.UserHomeDir()
	return user{home}
}

// getenv is os.Getenv, but HOME is the user's.
func (u user) getenv(name string) string {
	if name == "HOME" {
		return u.home
	}
	return os.Getenv(name)
}

// under joins names to dir, or returns "" if dir is not known.
func under(dir string, names ...string) string {
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, filepath.Join(names...))
}

// expand puts the user's home in place of a leading ~, as DSH and npm do.
func (u user) expand(name string) string {
	if strings.HasPrefix(filepath.ToSlash(name)+"/", "~/") {
		return under(u.home, name[1:])
	}
	return name
}

// appData returns the folder that Electron calls so.
func (u user) appData() string {
	switch hostOS {
	case "windows":
		return os.Getenv("APPDATA")
	case "darwin":
		return under(u.home, "Library", "Application Support")
	}
	return cmp.Or(os.Getenv("XDG_CONFIG_HOME"), under(u.home, ".config"))
}
