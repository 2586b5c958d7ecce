// Package install finds a DSH install and says what is in it. It never writes.
//
// What a person can put right is reported as a [*msg.Refusal]; errors of the
// operating system are returned as they are.
package install

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"

	"dsh-retry-five/patcher/internal/rules"
	"dsh-retry-five/patcher/msg"
)

// Names that Electron, npm and this program give to things in an install.
const (
	archiveName    = "app.asar"
	unpackedSuffix = ".unpacked"
	appName        = "app"
	nodeModules    = "node_modules"
	fixesName      = "local-fixes" // holds the backup folder
)

// An Install is an app, a bare archive, a folder that holds node_modules, or a
// checkout of the harness.
//
// Root is absolute. Every other path in this package is slash-separated,
// relative to Root and spelled as on disk, unless its comment says otherwise.
type Install struct {
	// Root is the install folder, the .app, the folder that holds node_modules
	// or the checkout, with links resolved.
	Root string
	// Resources is "resources", "Contents/Resources", or "." if there is none.
	Resources string
	// Archive is app.asar, or "".
	Archive string
	// Host is host-module-fallback.mjs in Resources, or "".
	Host string
	// Agents is AGENTS.md in Root, or "".
	Agents string
	// Checkout reports whether Root is a Git checkout of the harness.
	Checkout bool
	// Platform is "windows", "darwin" or "linux", by the install's own files
	// and never the host's. It is "" if there is no app around the packages.
	Platform string
}

// Path returns the absolute path of rel, as the operating system spells it.
func (in *Install) Path(rel string) string {
	return filepath.Join(in.Root, filepath.FromSlash(rel))
}

// Find returns the install that root names. Root is taken as a person typed
// it, and every way to name one install gives the same result.
//
// If root is "", Find takes the current folder if that is an install, and else
// the only install in the likeliest kind of place that has any.
func Find(root string) (*Install, error) {
	if root == "" {
		return discover(usualFolders(hostOS, currentUser().getenv), currentUser().searches()...)
	}
	name, err := resolveTyped(root, giveInstall)
	if err != nil {
		return nil, err
	}
	in, err := locate(name)
	if errors.Is(err, errNoInstall) {
		in, err = locateCommand(name)
	}
	if errors.Is(err, errNoInstall) {
		return nil, msg.Refuse("not-found", msg.T("%s is not a DSH install", "%s 不是 DSH 的安装位置", root), giveInstall)
	}
	return in, err
}

var errNoInstall = errors.New("not an install")

var giveInstall = msg.T(
	"give the folder that DSH is installed in, its app.asar or .app, the dsh command, a folder that holds node_modules, or a Git checkout of the harness",
	"请给出 DSH 的安装目录、其中的 app.asar 或 .app、dsh 命令、含有 node_modules 的目录，或 Harness 的 Git 仓库")

// locate returns the install that the real path name stands for, or errNoInstall.
func locate(name string) (*Install, error) {
	info, err := os.Stat(name)
	if err != nil {
		return nil, err
	}
	dir, base := name, filepath.Base(name)
	if !info.IsDir() {
		dir = filepath.Dir(name)
		switch ext := filepath.Ext(base); {
		case strings.EqualFold(ext, ".AppImage"):
			return nil, msg.Refuse("appimage",
				msg.T("%s is an AppImage, which is read-only", "%s 是只读的 AppImage", base),
				msg.T("run it with --appimage-extract, patch the squashfs-root folder that it makes, and start DSH from there; or install the deb package",
					"请加 --appimage-extract 参数运行它，对生成的 squashfs-root 目录打补丁，再从该目录启动 DSH；或改用 deb 安装包"))
		case strings.EqualFold(ext, ".asar") && !strings.EqualFold(base, archiveName):
			return nil, msg.Refuse("not-found",
				msg.T("%s is not the app.asar that DSH loads", "%s 不是 DSH 所加载的 app.asar", base),
				msg.T("give the install folder; to patch a copy of an archive, use repack", "请给出安装目录；若要给归档的副本打补丁，请用 repack"))
		}
	}
	if in, err := enclosingApp(dir); !errors.Is(err, errNoInstall) {
		return in, err
	}
	if !info.IsDir() && !strings.EqualFold(base, archiveName) {
		return nil, errNoInstall
	}
	// A backup looks like an install, and must never be patched as one.
	if parent := filepath.Dir(dir); filepath.Base(parent) == fixesName {
		dir = filepath.Dir(parent)
	} else if strings.EqualFold(filepath.Base(dir), nodeModules) {
		dir = parent
	}
	return plainFolder(backedUp(dir))
}

// enclosingApp returns the app that dir is the top of or a part of. The parts
// of an app are its resources folder, or all of a macOS bundle.
func enclosingApp(dir string) (*Install, error) {
	below := ""
	for {
		for _, resources := range []string{"resources", "Contents/Resources"} {
			top, _, _ := strings.Cut(resources, "/")
			// Letter case aside, a bundle's Contents looks like an install folder.
			if below != "" && !strings.EqualFold(below, top) || strings.EqualFold(filepath.Base(dir), "Contents") {
				continue
			}
			p := probe{in: &Install{Root: dir}}
			resources = p.find(".", resources)
			if resources != "" && (p.find(resources, archiveName) != "" ||
				p.find(resources, "app/package.json") != "" || p.find(resources, "app/"+nodeModules) != "") {
				return p.describe(resources)
			}
			if p.err != nil {
				return nil, p.err
			}
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return nil, errNoInstall
		}
		dir, below = parent, filepath.Base(dir)
	}
}

// plainFolder returns dir as an install with no app around it.
func plainFolder(dir string) (*Install, error) {
	p := probe{in: &Install{Root: dir}}
	hasSources := true
	for _, name := range rules.Packages {
		hasSources = hasSources && p.find(".", path.Join(sources[name].dir, sources[name].file)) != ""
	}
	p.in.Checkout = hasSources && p.find(".", ".git") != ""
	switch {
	case hasSources && !p.in.Checkout:
		return nil, msg.Refuse("not-a-checkout",
			msg.T("this folder holds the harness's source, but is not a Git checkout", "该目录含有 Harness 的源码，但不是 Git 仓库"),
			msg.T("source is rolled back with Git: clone the harness, or run git init here and commit the files", "源码靠 Git 回滚：请克隆 Harness 仓库，或在此运行 git init 并提交文件"))
	case hasSources || p.find(".", archiveName) != "" || p.find(".", nodeModules) != "" || p.find(".", "dsh/"+nodeModules) != "" || p.err != nil:
		return p.describe(".")
	}
	return nil, errNoInstall
}

// A probe looks for the files that make up an install, and keeps the first error.
type probe struct {
	in  *Install
	err error
}

// find returns the path of name in dir whatever its letter case, or "".
func (p *probe) find(dir, name string) string {
	found, err := p.in.lookup(dir, name)
	if p.err == nil {
		p.err = err
	}
	return found
}

// real returns the real path of rel, which must be in the install, or "" for "".
func (p *probe) real(rel string) string {
	if rel != "" && p.err == nil {
		rel, p.err = p.in.real(rel)
	}
	return rel
}

// describe fills in the install, given its resources folder.
func (p *probe) describe(resources string) (*Install, error) {
	in := p.in
	in.Resources = p.real(resources)
	in.Agents = p.find(".", "AGENTS.md")
	if !in.Checkout {
		in.Archive = p.real(p.find(in.Resources, archiveName))
		if host := p.find(in.Resources, "host-module-fallback.mjs"); host != "" {
			// A file that lies elsewhere is not ours to edit; the other routes do without it.
			in.Host, _ = in.real(host)
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	if resources != "." {
		in.Platform = in.platform(resources)
	}
	return in, nil
}
