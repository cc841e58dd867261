// Writes the SDK that `pulumi package add` would: generate nodejs|go FOLDER < schema.json
//
// That command needs the language's host, which no package registry serves. This calls the same generators.
// Keep go.mod at the versions of tools/engine/cli, so that Go reuses the packages that it compiled for the CLI.
package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os"
	"path/filepath"

	golang "github.com/pulumi/pulumi/pkg/v3/codegen/go"
	"github.com/pulumi/pulumi/pkg/v3/codegen/nodejs"
	"github.com/pulumi/pulumi/pkg/v3/codegen/schema"

	// The Go example is built with this module's go.sum, which must therefore cover what the example imports.
	_ "github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: generate nodejs|go FOLDER < schema.json")
	}
	files, err := generate(os.Args[1])
	check(err)
	for name, content := range files {
		path := filepath.Join(os.Args[2], name)
		check(os.MkdirAll(filepath.Dir(path), 0o755))
		check(os.WriteFile(path, content, 0o644))
	}
}

func generate(language string) (map[string][]byte, error) {
	var spec schema.PackageSpec
	check(json.NewDecoder(os.Stdin).Decode(&spec))
	pkg, diagnostics, err := schema.BindSpec(spec, schema.NewNullLoader(), schema.ValidationOptions{})
	check(err)
	if diagnostics.HasErrors() {
		return nil, diagnostics
	}
	// `pulumi package add` sets both of these.
	pkg.SupportPack = true
	const isLocal = true

	switch language {
	case "nodejs":
		return nodejs.GeneratePackage("pulumi", pkg, nil, nil, isLocal, nil)
	case "go":
		return golang.GeneratePackage("pulumi", pkg, nil)
	}
	return nil, fmt.Errorf("no generator for %q", language)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
