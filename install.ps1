<#
.SYNOPSIS
Installs, upgrades or removes oma, under Windows PowerShell 5.1 or PowerShell 7. docs/install.md says more.

.DESCRIPTION
OMA_SOURCE  a tarball, its URL, a git URL (URL#ref) or a checkout; default: the checkout that holds this script
OMA_SHA256  the checksum that the tarball must have
OMA_PREFIX  oma goes to OMA_PREFIX\bin; default: %LOCALAPPDATA%\Programs\oma, whose bin is added to your PATH
#>
[CmdletBinding()]
param([switch] $Uninstall)

# Piped into iex, this runs in the user's own shell. So it keeps to a scope of its own, and throws instead of exiting.
& {
    $ErrorActionPreference = 'Stop'
    $ProgressPreference = 'SilentlyContinue' # the progress bar makes downloads in 5.1 many times slower
    $PSNativeCommandUseErrorActionPreference = $false

    $package = 'oma-supervisor'
    $oldestNode = [version] '20.19'
    $onWindows = [Environment]::OSVersion.Platform -eq 'Win32NT'

    function Resolve-FullPath($Path) {
        $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($Path)
    }

    function Remove-Tree($Path) {
        if (Test-Path -LiteralPath $Path) { Remove-Item -LiteralPath $Path -Recurse -Force }
    }

    # For what a running session may hold open.
    function Remove-IfUnused($Path) {
        try { Remove-Tree $Path } catch { Write-Warning "Cannot remove ${Path}: $_" }
    }

    function Remove-IfEmpty($Path) {
        if ((Test-Path -LiteralPath $Path) -and -not (Get-ChildItem -LiteralPath $Path -Force)) { Remove-Tree $Path }
    }

    function Find-Program($Name) {
        Get-Command $Name -CommandType Application -ErrorAction SilentlyContinue |
            Select-Object -First 1 -ExpandProperty Source
    }

    # Throws with the program's output. 5.1 mangles double quotes in arguments, so no caller uses any.
    function Invoke-Program($Name, $Arguments, $Failure, $Folder = $work, $Expected = 0) {
        $program = Find-Program $Name
        if (-not $program) { throw "$Name is needed, and is not on PATH" }
        Push-Location -LiteralPath $Folder
        try {
            $ErrorActionPreference = 'Continue' # or 5.1 takes the first line on stderr for a failure
            $output = (& $program @Arguments 2>&1 | ForEach-Object { "$_" }) -join "`n"
        } finally {
            Pop-Location
        }
        if ($LASTEXITCODE -ne $Expected) { throw "$Failure (exit code $LASTEXITCODE)`n$output" }
        $output
    }

    function Assert-Node {
        if (-not (Find-Program node)) { throw "node is needed (version $oldestNode or later), and is not on PATH" }
        $version = Invoke-Program node @('--version') 'node does not run' $PWD.Path
        if ($version -notmatch 'v(\d+\.\d+)' -or [version] $Matches[1] -lt $oldestNode) {
            throw "oma needs Node $oldestNode or later, and this is $version"
        }
    }

    function Test-OmaPackage($Folder) {
        $manifest = Join-Path $Folder 'package.json'
        try { (Get-Content -LiteralPath $manifest -Raw | ConvertFrom-Json).name -ceq $package } catch { $false }
    }

    # The release that a launcher starts; nothing for a file that this script did not write.
    function Get-Release($Launcher) {
        if ($Launcher -like '*.exe') { $Launcher = [IO.Path]::ChangeExtension($Launcher, 'path') }
        if (-not (Test-Path -LiteralPath $Launcher -PathType Leaf)) { return }
        $text = "$(Get-Content -LiteralPath $Launcher -TotalCount 4 -ErrorAction SilentlyContinue)"
        if ($text -match "[\\/]lib[\\/]$package[\\/](release-\w+)[\\/]") { $Matches[1] }
    }

    function Get-Launchers {
        if (-not (Test-Path -LiteralPath $bin)) { return }
        Get-ChildItem -LiteralPath $bin -Force | Where-Object { $_.Name -match '^oma(\.(cmd|bat|exe|com|ps1|path))?$' } |
            Sort-Object Name | ForEach-Object { $_.FullName }
    }

    function Select-Source {
        if ($env:OMA_SOURCE) { return $env:OMA_SOURCE }
        # When piped in, this script has no folder of its own.
        foreach ($folder in $PSScriptRoot, $PWD.Path) {
            if ($folder -and (Test-OmaPackage $folder)) { return $folder }
        }
        throw 'set OMA_SOURCE to a tarball of oma, its URL, or a git URL'
    }

    # Each of these leaves the package in $tarball.
    function Get-Tarball {
        if ($source -match '^(git\+|git://|ssh://|git@.*:)|\.git(/?$|#)') { return Build-FromRepository }
        if ($source -match '^https?://') { return Get-Download }
        $path = $source
        if ($source -match '^file://') { $path = ([uri] $source).LocalPath }
        if (Test-Path -LiteralPath $path -PathType Container) { return Build-FromCheckout (Resolve-FullPath $path) }
        if (Test-Path -LiteralPath $path) { return [IO.File]::Copy((Resolve-FullPath $path), $tarball) }
        throw "OMA_SOURCE is not a file, a folder, a URL or a git URL: $source"
    }

    function Get-Download {
        try {
            $response = Invoke-WebRequest -UseBasicParsing -Uri $source
        } catch {
            throw "cannot download ${source}: $_"
        }
        [IO.File]::WriteAllBytes($tarball, $response.RawContentStream.ToArray()) # -OutFile takes [ ] for wildcards
    }

    function Assert-NoChecksum {
        if ($env:OMA_SHA256) { throw "OMA_SHA256 can only be checked for a tarball, not for $source" }
    }

    function Build-FromRepository {
        Assert-NoChecksum
        $url, $ref = ($source -replace '^git\+') -split '#', 2
        $clone = Join-Path $work 'clone'
        $null = Invoke-Program git @('clone', '--quiet', '--', $url, $clone) "cannot clone $source" $PWD.Path
        if ($ref) {
            $null = Invoke-Program git @('checkout', '--quiet', $ref, '--') "no such branch, tag or commit: $source" $clone
        }
        Build-FromCheckout $clone
    }

    function Build-FromCheckout($Folder) {
        Assert-NoChecksum
        if (-not (Test-OmaPackage $Folder)) { throw "$source is not a checkout of oma" }
        Write-Host "Building oma from $source"
        $packed = [IO.Directory]::CreateDirectory((Join-Path $work 'packed')).FullName
        $null = Invoke-Program node @('scripts/setup.mjs', 'prepare') 'the build failed' $Folder
        $null = Invoke-Program npm @('pack', '--ignore-scripts', '--pack-destination', $packed) 'the build failed' $Folder
        [IO.File]::Move(@([IO.Directory]::GetFiles($packed))[0], $tarball)
    }

    function Assert-Checksum {
        if (-not $env:OMA_SHA256) { return }
        $actual = (Get-FileHash -LiteralPath $tarball -Algorithm SHA256).Hash.ToLowerInvariant()
        if ($actual -ne $env:OMA_SHA256) { throw "the checksum of $source is $actual, not $env:OMA_SHA256" }
    }

    # The package has no dependencies and no install script, so unpacking it is all there is to do.
    function Expand-Tarball {
        # By a relative name: Git's tar takes "C:" for a remote host.
        $null = Invoke-Program tar @('-xzof', 'oma.tgz') "$source is not a tarball"
        if (-not (Test-OmaPackage $unpacked)) { throw "$source is not a package of oma" }
    }

    # Apart from any session or project that this script is run in.
    function Assert-Working {
        $saved = @{}
        foreach ($name in 'OMA_EXECUTION_DEADLINE', 'OMA_EXECUTION_ID', 'OMA_EXECUTION_STATE', 'OMA_SESSION_ID') {
            if (Test-Path "Env:$name") { $saved[$name] = (Get-Item "Env:$name").Value; Remove-Item "Env:$name" }
        }
        try {
            foreach ($trial in @(7, '60', 'process.exit(7)'), @(124, '0.5', 'setTimeout(() => {}, 20000)')) {
                $code, $seconds, $script = $trial
                $arguments = 'package/bin/oma.js', 'run', '--project-root', '.', '--timeout-seconds', $seconds,
                    '--grace-seconds', '1', '--', 'node', '-e', $script
                $failure = "the new oma does not work here: a trial run did not end with $code"
                $null = Invoke-Program node $arguments $failure $work $code
            }
        } finally {
            foreach ($name in $saved.Keys) { Set-Item "Env:$name" $saved[$name] }
        }
    }

    function Write-Launcher($Name, $Text) {
        $draft = Join-Path $work $Name
        $launcher = Join-Path $bin $Name
        [IO.File]::WriteAllText($draft, $Text)
        if (-not $onWindows) { $null = Invoke-Program chmod @('+x', $draft) "cannot write $launcher" }
        if (Test-Path -LiteralPath $launcher) {
            [IO.File]::Replace($draft, $launcher, [NullString]::Value)
        } else {
            [IO.File]::Move($draft, $launcher)
        }
    }

    # Only the binaries for Windows include one. A running program cannot be replaced there, but it can be moved away.
    function Install-Executable($Release) {
        $system = Invoke-Program node @('-p', "process.platform + '-' + process.arch") 'node does not run'
        $new = Join-Path $releases "$Release/prebuilds/$system/oma-launcher.exe"
        $launcher = Join-Path $bin 'oma.exe'
        if (Test-Path -LiteralPath $launcher) { [IO.File]::Move($launcher, (Join-Path $releases "release-$id.old")) }
        if (Test-Path -LiteralPath $new) { [IO.File]::Copy($new, $launcher) }
    }

    # The release before stays until the next upgrade, for sessions that still run on it.
    function Enable-Release {
        $release = "release-$id"
        $kept = @(Get-Launchers | ForEach-Object { Get-Release $_ }) + $release
        $null = [IO.Directory]::CreateDirectory($bin)
        [IO.Directory]::Move($unpacked, (Join-Path $releases $release))
        # Relative, so that no code page can garble the path. There is no oma.ps1: PowerShell would swallow the "--".
        $script = "../lib/$package/$release/bin/oma.js"
        Write-Launcher 'oma' "#!/bin/sh`nexec node `"`$(dirname `"`$0`")/$script`" `"`$@`"`n"
        # Shells prefer oma.exe, which starts what oma.path names. oma.cmd is for those who ask for it by name.
        Write-Launcher 'oma.path' "$script`n"
        Install-Executable $release
        Write-Launcher 'oma.cmd' "@node.exe `"%~dp0\$($script.Replace('/', '\'))`" %*`r`n"
        Get-ChildItem -LiteralPath $releases | Where-Object { $_.Name -like 'release-*' -and $kept -notcontains $_.Name } |
            ForEach-Object { Remove-IfUnused $_.FullName }
    }

    # In the registry, because [Environment] would expand the %VARIABLES% in the other entries for good.
    function Set-OnUserPath($Present) {
        $key = [Microsoft.Win32.Registry]::CurrentUser.CreateSubKey('Environment')
        try {
            $entries = @($key.GetValue('Path', '', 'DoNotExpandEnvironmentNames') -split ';' | Where-Object { $_ })
            if (($entries -contains $bin) -eq $Present) { return }
            $entries = @($entries | Where-Object { $_ -ne $bin })
            if ($Present) { $entries += $bin }
            $key.SetValue('Path', ($entries -join ';'), 'ExpandString')
        } finally {
            $key.Close()
        }
        # Setting any variable this way tells Explorer to read them all again.
        [Environment]::SetEnvironmentVariable('OMA_INSTALLING', '1', 'User')
        [Environment]::SetEnvironmentVariable('OMA_INSTALLING', [NullString]::Value, 'User')
    }

    function Update-Path {
        if ($managesPath) {
            Set-OnUserPath $true
            if (($env:Path -split ';') -notcontains $bin) { $env:Path += ";$bin" }
        }
        $found = Find-Program oma
        if (-not $found) {
            Write-Host "Add $bin to PATH."
        } elseif ([IO.Path]::GetDirectoryName($found) -ne $bin) {
            Write-Host "`"oma`" still means $found. Put $bin first in PATH to change that."
        }
    }

    function Install-Oma {
        Assert-Node
        foreach ($launcher in Get-Launchers) {
            if (Get-Release $launcher) { continue }
            throw "$launcher belongs to something else. Remove it, or choose another OMA_PREFIX."
        }
        $source = Select-Source
        # Always as long: cmd.exe goes on reading a running oma.cmd at the offset where it left off.
        $id = [guid]::NewGuid().ToString('N').Substring(0, 8)
        $work = Join-Path $releases "work.$id"
        $tarball = Join-Path $work 'oma.tgz'
        $unpacked = Join-Path $work 'package'
        try {
            $null = [IO.Directory]::CreateDirectory($work)
        } catch {
            throw "cannot write to $prefix. Choose another OMA_PREFIX."
        }
        try {
            Get-Tarball
            Assert-Checksum
            Expand-Tarball
            Assert-Working
            $version = Invoke-Program node @('package/bin/oma.js', '--version') 'the new oma does not work here'
            Enable-Release
        } finally {
            Remove-IfUnused $work
            Remove-IfEmpty $releases
        }
        Write-Host "Installed oma $version in $bin"
        Update-Path
    }

    # oma.exe is known by oma.path, and comes before it in the order of names.
    function Uninstall-Oma {
        foreach ($launcher in Get-Launchers) {
            if (Get-Release $launcher) {
                Remove-Item -LiteralPath $launcher -Force
            } else {
                Write-Host "Leaving $launcher, which belongs to something else"
            }
        }
        if ($managesPath) { Set-OnUserPath $false }
        if (-not (Test-Path -LiteralPath $releases)) { return Write-Host "oma is not installed in $prefix" }
        Get-ChildItem -LiteralPath $releases | Where-Object { $_.Name -match '^(release-|work\.)' } |
            ForEach-Object { Remove-IfUnused $_.FullName }
        Remove-IfEmpty $releases
        Write-Host "Removed oma from $prefix. Sessions, logs and worktrees are kept."
    }

    $managesPath = $onWindows -and -not $env:OMA_PREFIX
    $prefix = $env:OMA_PREFIX
    if ($managesPath) { $prefix = Join-Path $env:LOCALAPPDATA 'Programs\oma' }
    if (-not $prefix) { $prefix = Join-Path $HOME '.local' }
    $prefix = Resolve-FullPath $prefix
    $bin = Join-Path $prefix 'bin'
    $releases = Join-Path (Join-Path $prefix 'lib') $package

    if ($Uninstall) { Uninstall-Oma } else { Install-Oma }
}
