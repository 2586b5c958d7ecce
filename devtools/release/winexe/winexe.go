// Package winexe gives the Windows program its version resource and manifest.
package winexe

import (
	"bytes"
	"os"

	"github.com/tc-hib/winres"
	"github.com/tc-hib/winres/version"
)

// Stamp adds both to the program at path. The same input gives the same bytes.
func Stamp(path, release string) error {
	var info version.Info
	for key, value := range map[string]string{
		version.ProductName:      "dsh-retry-five",
		version.InternalName:     "dsh-retry-five",
		version.OriginalFilename: "dsh-retry-five.exe",
		version.FileDescription:  "dsh-retry-five: retries for DSH",
		version.LegalCopyright:   "MIT License",
	} {
		if err := info.Set(version.LangDefault, key, value); err != nil {
			return err
		}
	}
	info.SetFileVersion(release)
	info.SetProductVersion(release)

	var resources winres.ResourceSet
	resources.SetVersionInfo(info)
	// Most installs belong to the user, so it never asks for more rights.
	resources.SetManifest(winres.AppManifest{ExecutionLevel: winres.AsInvoker, Compatibility: winres.Win10AndAbove, LongPathAware: true})

	plain, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var stamped bytes.Buffer
	if err := resources.WriteToEXE(&stamped, bytes.NewReader(plain)); err != nil {
		return err
	}
	return os.WriteFile(path, stamped.Bytes(), 0o755)
}
