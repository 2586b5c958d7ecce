package patcher

import (
	"errors"

	"dsh-retry-five/patcher/internal/install"
)

// Found is an install that [Installs] has found.
type Found struct {
	// Root is absolute, and names the install to the other functions.
	Root string
	Kind FoundKind
}

// A FoundKind says what kind of DSH an install is.
type FoundKind string

// The kinds.
const (
	App     FoundKind = "app"     // a desktop app
	Command FoundKind = "command" // the dsh command, another folder of packages, or a checkout
)

// Installs returns every install in the places where an empty root is looked
// for, likeliest first. It passes over what it cannot read, and writes nothing.
func Installs() []Found { return found(install.All()) }

// Candidates returns the installs that a "several-installs" refusal lists, or nil for any other error.
func Candidates(err error) []Found {
	several, _ := errors.AsType[install.Several](err)
	return found(several)
}

func found(installs []*install.Install) (all []Found) {
	for _, in := range installs {
		all = append(all, Found{in.Root, kindOf(in)})
	}
	return all
}

func kindOf(in *install.Install) FoundKind {
	if in.IsApp() {
		return App
	}
	return Command
}
