# Adds this folder to the user's PATH, or takes it off. NSIS itself would cut a long PATH short.
param([switch]$Remove)
$ErrorActionPreference = 'Stop'
$key = [Microsoft.Win32.Registry]::CurrentUser.CreateSubKey('Environment')
# Unexpanded, so that entries such as %USERPROFILE%\bin stay as they were written.
$path = $key.GetValue('Path', '', [Microsoft.Win32.RegistryValueOptions]::DoNotExpandEnvironmentNames)
$folders = @($path -split ';' | Where-Object { $_ -and $_ -ne $PSScriptRoot })
if (-not $Remove) { $folders += $PSScriptRoot }
$key.SetValue('Path', ($folders -join ';'), [Microsoft.Win32.RegistryValueKind]::ExpandString)
