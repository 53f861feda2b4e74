; Keeps the command's folder on the user's PATH.
!include WinMessages.nsh

!macro editUserPath FLAGS
  nsExec::ExecToLog '"$SYSDIR\WindowsPowerShell\v1.0\powershell.exe" -NoProfile -NonInteractive -ExecutionPolicy Bypass -File "$INSTDIR\resources\app\bin\user-path.ps1" ${FLAGS}'
  Pop $0
  SendMessage ${HWND_BROADCAST} ${WM_SETTINGCHANGE} 0 "STR:Environment" /TIMEOUT=5000
!macroend

!macro customInstall
  !insertmacro editUserPath ""
!macroend

!macro customUnInstall
  !insertmacro editUserPath "-Remove"
!macroend
