package install

import (
	"bytes"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"dsh-retry-five/fixtures"
)

// electron is a stand-in for a binary with the given fuses.
func electron(fuses string) string {
	return "code" + string(sentinel) + string([]byte{wireVersion, byte(len(fuses))}) + fuses + "more code"
}

const (
	macExe       = "Contents/MacOS/DSH"
	macFramework = "Contents/Frameworks/Electron Framework.framework/Electron Framework"
)

var (
	pcApp  = files{"resources/app.asar": ""}
	macApp = files{"Contents/Resources/app.asar": "", macExe: "", "Contents/Frameworks/Squirrel.framework/Squirrel": ""}
)

func TestFusesAgreeWithTheOfficialTool(t *testing.T) {
	const wire = "101100011"
	for file, app := range map[string]files{
		"DSH.exe":    merge(pcApp, files{"DSH.exe": strings.Repeat("\x00", scanChunk-20) + electron(wire)}),
		macFramework: merge(macApp, files{macFramework: electron(wire) + electron(wire)}),
	} {
		in := find(t, write(t, app))
		if got, err := in.Fuses(); err != nil || got.Integrity || !got.RunAsNode {
			t.Errorf("%s as built: %+v, %v", file, got, err)
		}
		_, err := fixtures.ToolScript(`import { flipFuses, FuseVersion, FuseV1Options as Fuse } from '@electron/fuses'
			await flipFuses(process.argv[1], { version: FuseVersion.V1, [Fuse.RunAsNode]: false, [Fuse.EnableEmbeddedAsarIntegrityValidation]: true })`, in.Path(file))
		fixtures.Check(t, err)
		if got, err := in.Fuses(); err != nil || !got.Integrity || got.RunAsNode {
			t.Errorf("%s once flipped: %+v, %v", file, got, err)
		}
	}
}

func TestFuses(t *testing.T) {
	on, off := electron("10001"), electron("10000")
	future := string(sentinel) + "\x02\x011"
	for _, tt := range []struct {
		name    string
		files   files
		want    Fuses
		refusal string
	}{
		{"no app", pcApp, Fuses{}, ""},
		{"no wire", merge(pcApp, files{"DSH.exe": "x"}), Fuses{Executable: "DSH.exe"}, ""},
		{"short wire", merge(pcApp, files{"DSH.exe": electron("1000") + "1"}), Fuses{false, true, "DSH.exe"}, ""},
		{"removed", merge(pcApp, files{"DSH.exe": electron("r000r")}), Fuses{false, false, "DSH.exe"}, ""},
		{
			"among other programs",
			merge(pcApp, files{"DSH.exe": on, "big.exe": strings.Repeat("x", 999), "Uninstall DSH.exe": off, "dsh-retry-five (1).exe": future}),
			Fuses{true, true, "DSH.exe"}, "",
		},
		{"linux never enforces", merge(pcApp, files{"dsh-desktop": on}), Fuses{false, true, "dsh-desktop"}, ""},
		{"linux with an unknown wire", merge(pcApp, files{"dsh-desktop": future}), Fuses{false, false, "dsh-desktop"}, ""},
		{"renamed framework", merge(macApp, files{"Contents/Frameworks/DSH Core.framework/Versions/A/DSH Core": on}), Fuses{true, true, macExe}, ""},
		{"unknown version", merge(pcApp, files{"DSH.exe": future}), Fuses{}, "does not know"},
		{"unknown state", merge(pcApp, files{"DSH.exe": electron("10x01")}), Fuses{}, "does not know"},
		{"cut wire", merge(pcApp, files{"DSH.exe": string(sentinel) + "\x01\x0910"}), Fuses{}, "does not know"},
		{"slices disagree", merge(macApp, files{macFramework: off + on}), Fuses{}, "slices"},
		{"executables disagree", merge(pcApp, files{"DSH.exe": off, "old.exe": on}), Fuses{}, "old.exe"},
	} {
		t.Run(tt.name, func(t *testing.T) {
			got, err := find(t, write(t, tt.files)).Fuses()
			if tt.refusal != "" {
				refused(t, err, "unknown-fuses", tt.refusal)
			} else if err != nil || got != tt.want {
				t.Errorf("got %+v, %v; want %+v", got, err, tt.want)
			}
		})
	}
}

func TestOurBinaryHoldsNoSentinel(t *testing.T) {
	self, err := os.Executable()
	fixtures.Check(t, err)
	data, err := os.ReadFile(self)
	fixtures.Check(t, err)
	if bytes.Contains(data, sentinel) {
		t.Error("the sentinel is compiled in")
	}
}

// A wire is read the same wherever the chunks happen to end.
func FuzzScanWires(f *testing.F) {
	for chunk := range uint8(60) {
		f.Add([]byte("d"), []byte("\x01\x0510r01"), chunk)
	}
	f.Add([]byte(electron("1")), []byte("\x01\xff"+strings.Repeat("1", 255)), uint8(0))
	f.Add([]byte{}, []byte("\x01\x09"), uint8(7))
	f.Add([]byte{}, []byte{}, uint8(7))
	f.Fuzz(func(t *testing.T, before, after []byte, chunk uint8) {
		data := slices.Concat(before, sentinel, after)
		want, wantErr := scanWires(bytes.NewReader(data), len(data))
		got, err := scanWires(bytes.NewReader(data), int(chunk)+1)
		if !errors.Is(err, wantErr) || !slices.Equal(got, want) {
			t.Fatalf("in chunks: %q, %v; whole: %q, %v", got, err, want, wantErr)
		}
		if err == nil && len(got) != bytes.Count(data, sentinel) {
			t.Fatalf("%d wires for %d sentinels", len(got), bytes.Count(data, sentinel))
		}
	})
}
