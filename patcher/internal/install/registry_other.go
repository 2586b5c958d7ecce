//go:build !windows

package install

// registeredFolders is empty: only Windows has a registry.
func registeredFolders() []string { return nil }
