//go:build linux

package safety

import (
	"strings"
	"testing"
)

// Where a link took a file out of the resources folder, the first release wrote
// its path from the root of the install. Never change these installs.
func TestFormat1ThroughLinks(t *testing.T) {
	t.Parallel()
	packedPatch, loosePatch := format1["archive"].patch, format1["files"].patch
	for name, frozen := range map[string]struct{ original, patch tree }{
		"archive": {
			tree{"store/app.asar": archive1, archive: link("../store/app.asar")},
			packedPatch.except(archive).with(tree{
				"store/app.asar": patchedArchive1,
				manifest:         file(strings.ReplaceAll(packedPatch[manifest].Data, `"path": "`, `"path": "store/`)),
			}),
		},
		"files": {
			format1["files"].original.moved("", "store/app/").with(tree{"resources/app": link("../store/app")}),
			loosePatch.moved("node_modules/", "store/app/node_modules/").with(loosePatch.moved("local-fixes/", "resources/local-fixes/")).with(tree{
				manifest: file(strings.ReplaceAll(loosePatch[strings.TrimPrefix(manifest, "resources/")].Data, `"path": "`, `"path": "store/app/`)),
			}),
		},
	} {
		parallel(t, name, func(t *testing.T) {
			original := tree{}.with(frozen.original)
			dir := original.with(frozen.patch).install(t)
			if r := shipped.run(t, "status", dir).exits(t, 3); r.Route != name || r.Backup.State != "ok" {
				t.Errorf("want a patch with a way back; got %v", r)
			}
			shipped.run(t, "restore", dir).ok(t)
			holds(t, dir, original)
		})
	}
}
