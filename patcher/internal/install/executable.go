package install

import (
	"cmp"
	"debug/buildinfo"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

const hostOS = runtime.GOOS

// platform tells what the app was built for from its files.
func (in *Install) platform(resources string) string {
	if path.Dir(resources) != "." {
		return "darwin"
	}
	for _, platform := range []string{"windows", "linux"} {
		if len(in.executables(platform)) > 0 {
			return platform
		}
	}
	return ""
}

// executables lists what may be the app's own executable on platform, the
// likeliest first. Rebranded builds choose their own name, so size decides.
func (in *Install) executables(platform string) []string {
	if platform == "" {
		return nil
	}
	dir := "."
	if platform == "darwin" {
		dir, _ = in.lookup(".", "Contents/MacOS")
		if dir == "" {
			return nil
		}
	}
	entries, _ := os.ReadDir(in.Path(dir))
	var files []string
	size := map[string]int64{}
	for _, entry := range entries {
		file := path.Join(dir, entry.Name())
		info, err := os.Stat(in.Path(file))
		if err == nil && info.Mode().IsRegular() && mayBeApp(platform, entry.Name()) && !isOurProgram(in.Path(file)) {
			files, size[file] = append(files, file), info.Size()
		}
	}
	slices.SortStableFunc(files, func(a, b string) int { return cmp.Compare(size[b], size[a]) })
	return files
}

func mayBeApp(platform, name string) bool {
	name = strings.ToLower(name)
	switch platform {
	case "windows":
		return path.Ext(name) == ".exe" && !strings.HasPrefix(name, "unins") && !strings.HasPrefix(name, "卸载")
	case "linux":
		// Modes do not survive every way of copying, so go by name. Electron's
		// other files have an extension, but for these few.
		return path.Ext(name) == "" &&
			!slices.Contains([]string{"chrome-sandbox", "chrome_crashpad_handler", "license", "version", "apprun"}, name)
	}
	return !strings.HasPrefix(name, ".")
}

// isOurProgram reports whether the file is a copy of this program, which people
// drop into the install folder, under its own name or another.
func isOurProgram(name string) bool {
	const program = "dsh-retry-five"
	if strings.HasPrefix(strings.ToLower(filepath.Base(name)), program) {
		return true
	}
	info, err := buildinfo.ReadFile(name)
	return err == nil && info.Path == program
}

// BundledNode returns the absolute path of the Node that the app ships, or ""
// if it has none or was built for another operating system.
func (in *Install) BundledNode() string {
	if in.Platform != hostOS {
		return ""
	}
	name := "node"
	if in.Platform == "windows" {
		name += ".exe"
	}
	app := appName
	if in.Archive != "" {
		app = archiveName + unpackedSuffix
	}
	rel, _ := in.lookup(in.Resources, path.Join(app, nodeModules, "node/bin", name))
	if rel == "" {
		return ""
	}
	node, _ := exec.LookPath(in.Path(rel))
	return node
}
