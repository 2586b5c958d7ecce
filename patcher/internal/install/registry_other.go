//go:build !windows

package install

// registeredPlaces is empty: only Windows has a registry.
func registeredPlaces() []string { return nil }
