package guide

import "dsh-retry-five/patcher"

// FindOnly makes roots all that the guide finds.
func FindOnly(roots []string) {
	installs = func() (found []patcher.Found) {
		for _, root := range roots {
			found = append(found, patcher.Found{Root: root})
		}
		return found
	}
}
