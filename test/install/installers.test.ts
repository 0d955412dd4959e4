// The same cases for both installers. PowerShell runs on Linux here, so its registry and oma.cmd are not exercised.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { HOST } from "../../scripts/build/targets";
import { findOnPath, tool } from "../../scripts/tools";
import { sandbox } from "./sandbox";

const PWSH = [tool("pwsh"), "-NoProfile", "-NonInteractive"];
const INSTALLERS = {
  "install.sh": { file: ["/bin/sh", resolve("install.sh")], piped: ["/bin/sh"], uninstall: "--uninstall" },
  "install.ps1": {
    file: [...PWSH, "-File", resolve("install.ps1")],
    piped: [...PWSH, "-Command", "[Console]::In.ReadToEnd() | Invoke-Expression"],
    uninstall: "-Uninstall",
  },
};

const tarball = inject("tarball");
const checksum = createHash("sha256").update(readFileSync(tarball)).digest("hex");

async function serveTarball() {
  const server = createServer((request, response) => {
    response.statusCode = request.url === "/oma.tgz" ? 200 : 404;
    response.end(response.statusCode === 200 ? readFileSync(tarball) : "");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** PowerShell wraps and colours its errors. */
const unwrapped = (output) => output.replace(/\p{Cc}\[[\d;]*m/gu, "").replace(/\s*\n\s*\|?\s*/g, " ");

describe.each(Object.entries(INSTALLERS))("%s", (name, { file, piped, uninstall }) => {
  function setUp() {
    const box = sandbox();
    const prefix = join(box.root, "où [it's] $installed");
    const options = (env) => ({ env: { OMA_PREFIX: prefix, OMA_SOURCE: tarball, no_proxy: "127.0.0.1", ...env } });
    const oma = join(prefix, "bin/oma");
    return {
      ...box,
      prefix,
      oma,
      options,
      install: (env = {}, ...args) => box.succeed([...file, ...args], options(env)),
      releases: () => readdirSync(join(prefix, "lib/oma-supervisor")),
      expectWorking: () => box.succeed([oma, "run", "--timeout-seconds", "60", "--", "true"]),
      async expectRefusal(env, message) {
        const { code, output } = await box.run(file, options(env));
        expect(unwrapped(output)).toMatch(message);
        expect(code).toBe(1);
      },
      /** The real package, after a shell command has changed it. */
      async altered(change) {
        const script = `mkdir altered && cd altered && tar -xzf "$0" && cd package && ${change} && cd .. && tar -czf ../altered.tgz package && cd .. && rm -r altered`;
        await box.succeed(["sh", "-c", script, tarball]);
        return "altered.tgz";
      },
    };
  }

  test("piped, installs from a URL with a checksum, for this user", async () => {
    const { root, succeed, options, expectParallelWorks } = setUp();
    const env = {
      OMA_PREFIX: undefined,
      OMA_SOURCE: `${await serveTarball()}/oma.tgz`,
      OMA_SHA256: checksum.toUpperCase(),
    };
    const { output } = await succeed(piped, { ...options(env), input: readFileSync(name, "utf8") });
    expect(output).toMatch(/Installed oma \d+\.\d+\.\d+.*PATH/s);
    await expectParallelWorks(join(root, ".local/bin/oma"));
  });

  test("installs the checkout that holds it", async () => {
    const { install, expectWorking } = setUp();
    await install({ OMA_SOURCE: undefined });
    await expectWorking();
  });

  test("installs from a git URL", async () => {
    const { install, oma, releases, expectParallelWorks } = setUp();
    await install({ OMA_SOURCE: `${inject("gitUrl")}#a-branch` });
    expect(releases()).toHaveLength(1);
    await expectParallelWorks(oma);
  });

  test("installs from inside a session whose deadline has passed", async () => {
    const { install, write, expectWorking } = setUp();
    const config = write(".agents/oma-config.yaml", "session: {execution: {deadline: '2001-01-01T00:00:00Z'}}");
    await install({ OMA_EXECUTION_DEADLINE: "2001-01-01T00:00:00Z", OMA_SESSION_ID: "theirs" });
    expect(readdirSync(join(config, ".."))).toEqual(["oma-config.yaml"]);
    write(".agents/oma-config.yaml", "{}");
    await expectWorking();
  });

  test("upgrades in place, and keeps one release for running sessions", async () => {
    const { install, altered, releases, succeed, oma } = setUp();
    await install();
    const [first] = releases();
    await install();
    expect(releases()).toContain(first);
    await install({ OMA_SOURCE: await altered(`echo 'console.log("upgraded")' >>bin/oma.js`) });
    expect(releases()).toHaveLength(2);
    expect(releases()).not.toContain(first);
    expect((await succeed([oma, "run", "--", "true"])).stdout).toBe("upgraded\n");
  });

  test("leaves the old install working after each kind of failure", async () => {
    const { install, altered, write, releases, expectRefusal, expectWorking } = setUp();
    await install();
    const before = releases();
    const refusals = [
      [() => ({ OMA_SHA256: "0".repeat(64) }), `checksum of .* is ${checksum}`],
      [() => ({ OMA_SOURCE: inject("gitUrl"), OMA_SHA256: checksum }), "only be checked for a tarball"],
      [() => ({ OMA_SOURCE: `${inject("gitUrl")}#missing` }), "no such branch"],
      [() => ({ OMA_SOURCE: "oma-supervisor" }), "not a file, a folder, a URL or a git URL"],
      [() => ({ OMA_SOURCE: "." }), "not a checkout of oma"],
      [() => ({ OMA_SOURCE: write("text.tgz", "text") }), "not a tarball"],
      [async () => ({ OMA_SOURCE: `${await serveTarball()}/missing.tgz` }), "cannot download"],
      [async () => ({ OMA_SOURCE: await altered(`echo '{"name":"oma"}' >package.json`) }), "not a package of oma"],
      [async () => ({ OMA_SOURCE: await altered("rm -r prebuilds") }), "no usable native binary"],
      [async () => ({ OMA_SOURCE: await altered("echo 'process.exit(7)' >bin/oma.js") }), "does not work here.*124"],
    ];
    for (const [environment, message] of refusals) {
      await expectRefusal(await environment(), new RegExp(message));
      expect(releases()).toEqual(before);
    }
    await expectWorking();
  });

  test("piped with no source, asks for one and makes nothing", async () => {
    const { run, options, prefix } = setUp();
    const result = await run(piped, { ...options({ OMA_SOURCE: undefined }), input: readFileSync(name, "utf8") });
    expect([result.code, unwrapped(result.output)]).toEqual([1, expect.stringContaining("set OMA_SOURCE")]);
    expect(existsSync(prefix)).toBe(false);
  });

  test("does nothing when its download was cut short", async () => {
    const { run, options, prefix } = setUp();
    await run(piped, { ...options({}), input: readFileSync(name, "utf8").trimEnd().slice(0, -1) });
    expect(existsSync(prefix)).toBe(false);
  });

  test("refuses a Node that is too old, or missing", async () => {
    const { root, write, expectRefusal, prefix } = setUp();
    write("old/node", "#!/bin/sh\necho v20.9.0\n", 0o755);
    await expectRefusal({ PATH: `${join(root, "old")}:${process.env.PATH}` }, /needs Node 20\.19 or later.*v20\.9\.0/);
    symlinkSync(findOnPath("dirname"), join(root, "dirname")); // conda's pwsh is a script that needs it
    await expectRefusal({ PATH: root }, /node is needed/);
    expect(existsSync(prefix)).toBe(false);
  });

  test.each(["file", "link"])("neither overwrites nor removes another package's oma: a %s", async (kind) => {
    const { root, write, install, expectRefusal } = setUp();
    const theirs = write(kind === "file" ? "taken/bin/oma" : "taken/bin/real", "theirs", 0o755);
    if (kind === "link") symlinkSync(theirs, join(root, "taken/bin/oma"));
    await expectRefusal({ OMA_PREFIX: "taken" }, /belongs to something else/);
    await install({ OMA_PREFIX: "taken" }, uninstall);
    expect(readFileSync(join(root, "taken/bin/oma"), "utf8")).toBe("theirs");
  });

  test("says so when another oma comes first on PATH", async () => {
    const { root, write, install } = setUp();
    const theirs = write("other/oma", "#!/bin/sh\n", 0o755);
    const { output } = await install({ PATH: `${join(root, "other")}:${process.env.PATH}` });
    expect(output).toContain(`still means ${theirs}`);
  });

  test("uninstalls its own files and no others, twice over", async () => {
    const { root, write, install } = setUp();
    write("shared/bin/neighbour", "");
    await install({ OMA_PREFIX: "shared" });
    await install({ OMA_PREFIX: "shared" }, uninstall);
    expect(readdirSync(join(root, "shared"), { recursive: true }).sort()).toEqual(["bin", "bin/neighbour", "lib"]);
    expect((await install({ OMA_PREFIX: "shared" }, uninstall)).output).toContain("not installed");
  });
});

test("install.sh takes macOS's quarantine off the binaries before it runs them", async () => {
  const { root, write, succeed } = sandbox();
  write("tools/xattr", `#!/bin/sh\nprintf '%s\\n' "$@" >>"$HOME/xattr-arguments"; exit 1\n`, 0o755);
  await succeed(INSTALLERS["install.sh"].file, {
    env: { OMA_SOURCE: tarball, PATH: `${root}/tools:${process.env.PATH}` },
  });

  const words = readFileSync(join(root, "xattr-arguments"), "utf8");
  expect(words).toMatch(/^-d\ncom\.apple\.quarantine\n/);
  for (const binary of [/\/work\..*\/oma-keeper$/m, /\/work\..*\.node$/m]) expect(words).toMatch(binary);
});

describe("install.ps1", () => {
  test("installs, upgrades and removes oma.exe, where the package has one for the system", async () => {
    const { root, succeed } = sandbox();
    const { file, uninstall } = INSTALLERS["install.ps1"];
    const env = { OMA_PREFIX: "prefix", OMA_SOURCE: "with-exe.tgz" };
    const bin = join(root, "prefix/bin");
    const pack = `tar -xzf "$0" && printf $1 >package/prebuilds/${HOST}/oma-launcher.exe && tar -czf with-exe.tgz package`;

    for (const version of ["old", "new"]) {
      await succeed(["sh", "-c", pack, tarball, version]);
      await succeed(file, { env });
      expect(readFileSync(join(bin, "oma.exe"), "utf8")).toBe(version);
      const script = join(bin, readFileSync(join(bin, "oma.path"), "utf8").trim());
      expect(readFileSync(join(script, "../../prebuilds", HOST, "oma-launcher.exe"), "utf8")).toBe(version);
    }
    await succeed([...file, uninstall], { env });
    expect(readdirSync(join(root, "prefix"), { recursive: true }).sort()).toEqual(["bin", "lib"]);
  });

  const CHECK = `
    $tokens = $errors = $null
    $tree = [Management.Automation.Language.Parser]::ParseFile($env:SCRIPT, [ref] $tokens, [ref] $errors)
    $errors | ForEach-Object Message
    $tokens | Where-Object Kind -match '^(AndAnd|OrOr|Question.*|Clean)$' | ForEach-Object Text
    $tree.FindAll({ $args[0].Background -or $args[0].VariablePath.UserPath -match '^Is(Windows|Linux|MacOS)$' }, $true) |
      ForEach-Object { $_.Extent.Text }`;

  async function newerThan51(path) {
    const { stdout } = await sandbox().succeed([...PWSH, "-Command", CHECK], { env: { SCRIPT: path } });
    return stdout.split("\n").filter(Boolean);
  }

  test("uses no syntax that 5.1 lacks, and only ASCII, since 5.1 reads it by the code page", async () => {
    expect(await newerThan51(resolve("install.ps1"))).toEqual([]);
    expect(readFileSync("install.ps1", "utf8")).not.toMatch(/[^\n -~]/);
    const newer = sandbox().write("newer.ps1", "a && b\n$c ?? 1\n$d ? 1 : 2\n$IsWindows");
    expect(await newerThan51(newer)).toEqual(["&&", "??", "?", "$IsWindows"]);
  });

  test("piped, a failure leaves the user's shell open and as it was", async () => {
    const script = `
      try { Get-Content -Raw $env:SCRIPT | Invoke-Expression } catch { 'failed' }
      $ErrorActionPreference.ToString(); Test-Path Function:Install-Oma; Test-Path Variable:prefix`;
    const { stdout } = await sandbox().succeed([...PWSH, "-Command", script], {
      env: { SCRIPT: resolve("install.ps1") },
    });
    expect(stdout).toBe("failed\nContinue\nFalse\nFalse\n");
  });
});
