@echo off
rem Put this file and comfy-checks.pyz into the ComfyUI folder and double-click it.
setlocal DisableDelayedExpansion
set "DOCTOR_PYTHON="
for %%P in (
  python_embeded\python.exe python_embedded\python.exe python\python.exe .ext\python.exe
  .venv\Scripts\python.exe venv\Scripts\python.exe ComfyUI\.venv\Scripts\python.exe
  ComfyUI\venv\Scripts\python.exe envs\default\Scripts\python.exe standalone-env\python.exe
  env\Scripts\python.exe app\env\Scripts\python.exe
  Packages\ComfyUI\venv\Scripts\python.exe Data\Packages\ComfyUI\venv\Scripts\python.exe
  ..\python_embeded\python.exe ..\python_embedded\python.exe ..\python\python.exe
) do if not defined DOCTOR_PYTHON if exist "%~dp0%%P" set "DOCTOR_PYTHON=%~dp0%%P"
if not defined DOCTOR_PYTHON if exist "%~dp0.comfyui-desktop-2" call :migrated
if not defined DOCTOR_PYTHON if exist "%~dp0..\.comfyui-desktop-2" call :migrated
if not defined DOCTOR_PYTHON goto misplaced
if not exist "%~dp0comfy-checks.pyz" goto misplaced

if "%~1"=="" goto window
rem A file that was dropped on this one arrives as a whole path.
if /i "%~1"=="%~f1" goto dropped
"%DOCTOR_PYTHON%" -B -s "%~dp0comfy-checks.pyz" %*
exit /b %errorlevel%

:dropped
set "DOCTOR_COMMAND=log"
for %%E in (
  .json .png .webp .jpg .jpeg .gif .avif .mp4 .mov .mkv .webm .flac .mp3 .opus .ogg .latent .zip
) do if /i "%~x1"=="%%E" set "DOCTOR_COMMAND=workflow"
cd /d "%~dp0"
"%DOCTOR_PYTHON%" -B -s "%~dp0comfy-checks.pyz" %DOCTOR_COMMAND% --ask "%~1"
goto stay

:window
cd /d "%~dp0"
"%DOCTOR_PYTHON%" -B -s "%~dp0comfy-checks.pyz" doctor --ask

:stay
rem The window becomes a prompt in which the printed commands can be pasted.
cd /d "%~dp0"
cmd /k
exit /b 0

:migrated
rem A migrated Desktop install uses the legacy app's Python. Its record is UTF-8, which cmd may misread,
rem so the usual place is tried too.
set "DOCTOR_USUAL=%USERPROFILE%\Documents\ComfyUI\.venv\Scripts\python.exe"
if exist "%DOCTOR_USUAL%" set "DOCTOR_PYTHON=%DOCTOR_USUAL%"
set "DOCTOR_RECORDS=%APPDATA%\Comfy Desktop\installations.json"
if not exist "%DOCTOR_RECORDS%" exit /b
for /f "usebackq tokens=1,* delims=: " %%A in ("%DOCTOR_RECORDS%") do (
  if "%%~A"=="adoptedPythonPath" call :adopted %%B
)
exit /b

:adopted
if exist "%~f1" set "DOCTOR_PYTHON=%~f1"
exit /b

:misplaced
echo Put comfy-checks.bat and comfy-checks.pyz together into the folder that holds python_embeded, python, venv, .venv or env.
chcp 65001 >nul
echo 请把 comfy-checks.bat 和 comfy-checks.pyz 一起放进含有 python_embeded、python、venv、.venv 或 env 的那个文件夹。 
pause
exit /b 2
