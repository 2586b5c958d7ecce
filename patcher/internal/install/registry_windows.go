package install

import (
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/windows/registry"
)

// registeredFolders lists the folders of the programs that are installed for this
// user or for all. Going by no product's name or GUID finds rebrands and betas too.
func registeredFolders() (folders []string) {
	for _, hive := range []registry.Key{registry.CURRENT_USER, registry.LOCAL_MACHINE} {
		for _, software := range []string{`Software\`, `Software\WOW6432Node\`} {
			uninstall := software + `Microsoft\Windows\CurrentVersion\Uninstall\`
			for _, id := range subkeys(hive, uninstall) {
				// electron-builder writes "DIR\Uninstall PRODUCT.exe" /currentuser,
				// and as a rule puts InstallLocation only in a key of its own.
				uninstaller, _, _ := strings.Cut(registered(hive, uninstall+id, "UninstallString"), `"`)
				folders = append(folders, filepath.Dir(uninstaller),
					registered(hive, uninstall+id, "InstallLocation"), registered(hive, software+id, "InstallLocation"))
			}
		}
	}
	return slices.DeleteFunc(folders, func(folder string) bool { return !filepath.IsAbs(folder) })
}

func subkeys(hive registry.Key, path string) []string {
	key, err := registry.OpenKey(hive, path, registry.ENUMERATE_SUB_KEYS)
	if err != nil {
		return nil
	}
	defer key.Close()
	names, _ := key.ReadSubKeyNames(0)
	return names
}

// registered returns a text value without the quotes at its ends, or "".
func registered(hive registry.Key, path, name string) string {
	key, err := registry.OpenKey(hive, path, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer key.Close()
	value, _, _ := key.GetStringValue(name)
	return strings.Trim(value, `"`)
}
