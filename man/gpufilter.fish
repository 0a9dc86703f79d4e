# fish completion for gpufilter

complete -c gpufilter -s r -l resize -d 'resize to WxH, Wx, xH or N%' -x
complete -c gpufilter -s c -l crop -d 'crop to WxH, WxH+X+Y or proportions' -x
complete -c gpufilter -s g -l gaussian -d 'Gaussian blur' -x
complete -c gpufilter -s b -l box -d 'mean of NxN pixels' -x
complete -c gpufilter -s s -l sharpen -d 'unsharp mask' -x
complete -c gpufilter -s k -l kernel -d 'convolve with a named kernel or rows' -xa 'sobel-x sobel-y sobel laplacian sharpen emboss'
complete -c gpufilter -s K -l kernel-file -d 'convolve with the rows of a file' -r
complete -c gpufilter -l divisor -d 'divide the kernel by this' -x
complete -c gpufilter -l abs -d 'take the absolute value of the kernel sum'
complete -c gpufilter -l bias -d 'add this to the kernel sum' -x
complete -c gpufilter -l rotate -d 'turn clockwise' -xa '90 180 270'
complete -c gpufilter -l flip -d 'mirror' -xa 'h v'
complete -c gpufilter -l transpose -d 'swap rows and columns'
complete -c gpufilter -l trim -d 'remove edges of one colour'
complete -c gpufilter -l margin -d 'pad every side' -x
complete -c gpufilter -l median -d 'median of NxN pixels' -x
complete -c gpufilter -l erode -d 'least value over N, WxH or a disk' -x
complete -c gpufilter -l dilate -d 'greatest value over N, WxH or a disk' -x
complete -c gpufilter -l bilateral -d 'blur that keeps edges' -x
complete -c gpufilter -l straighten -d 'turn and crop the corners away' -x
complete -c gpufilter -l levels -d 'stretch two levels to black and white' -x
complete -c gpufilter -l normalize -d 'stretch the range of the image'
complete -c gpufilter -l threshold -d 'white above a level, else black' -x
complete -c gpufilter -l invert -d 'make the negative'
complete -c gpufilter -l overlay -d 'lay an image on top' -r
complete -c gpufilter -l overlay-at -d 'where the overlay goes' -xa 'center north northeast east southeast south southwest west northwest'
complete -c gpufilter -l overlay-width -d 'width of the overlay' -x
complete -c gpufilter -l opacity -d 'opacity of the overlay' -x
complete -c gpufilter -s m -l mode -d 'how WxH is met' -xa 'exact fit outside cover pad'
complete -c gpufilter -s i -l interp -d 'resize filter' -xa 'lanczos bicubic bilinear box nearest'
complete -c gpufilter -l no-upscale -d 'enlarge no side'
complete -c gpufilter -l gravity -d 'where to crop or pad' -xa 'center north northeast east southeast south southwest west northwest'
complete -c gpufilter -l background -d 'colour for padding and flattening' -xa 'white silver gray black red maroon yellow olive lime green aqua teal blue navy fuchsia purple transparent'
complete -c gpufilter -l linear -d 'filter in linear light'
complete -c gpufilter -l border -d 'what lies past the edge' -xa 'replicate reflect mirror wrap zero'
complete -c gpufilter -l compat -d 'match a library bit for bit' -xa 'opencv torchvision'
complete -c gpufilter -l fast -d 'allow slightly different results'
complete -c gpufilter -l to-srgb -d 'convert from the embedded profile'
complete -c gpufilter -l no-orient -d 'do not apply the EXIF orientation'
complete -c gpufilter -l pages -x -a all -d 'the pages or frames to read'
complete -c gpufilter -l tolerant -d 'keep what can be read of a damaged file'
complete -c gpufilter -l max-pixels -d 'refuse larger images' -x
complete -c gpufilter -s F -l format -d 'output format' -xa 'png jpeg pnm pbm pgm ppm pam pfm npy webp tiff gif avif jxl bmp'
complete -c gpufilter -s q -l quality -d 'quality, 1 to 100, or FORMAT=N,...' -x
complete -c gpufilter -l subsampling -d 'JPEG chroma subsampling' -xa '420 422 444'
complete -c gpufilter -l progressive -d 'write progressive JPEG'
complete -c gpufilter -l optimize -d 'fit the Huffman tables of a JPEG'
complete -c gpufilter -l lossless -d 'write lossless WebP'
complete -c gpufilter -l compression -d 'PNG level, 0 to 9, or TIFF method' -xa 'none lzw deflate zstd jpeg g4'
complete -c gpufilter -l colors -d 'reduce to a palette of 2 to 256 colours' -x
complete -c gpufilter -l no-dither -d 'take the nearest colour of the palette'
complete -c gpufilter -l keep-palette -d 'leave the indices of a palette image unchanged'
complete -c gpufilter -l depth -d 'output depth' -xa '1 8 16 float'
complete -c gpufilter -l channels -d 'output channels' -xa 'gray graya rgb rgba'
complete -c gpufilter -l metadata -d 'metadata to keep' -xa 'all none icc exif gps xmp iptc text density copyright'
complete -c gpufilter -l dpi -d 'density' -xa 'scale'
complete -c gpufilter -s t -l target-directory -d 'write into a folder' -xa '(__fish_complete_directories)'
complete -c gpufilter -s o -l output -d 'name the outputs by a template' -xa '(__fish_complete_directories)'
complete -c gpufilter -l in-place -d 'replace the inputs'
complete -c gpufilter -l max-bytes -d 'lower the quality until the file fits' -x
complete -c gpufilter -l include -d 'walk only files with such a name' -x
complete -c gpufilter -l exclude -d 'walk past such a name' -x
complete -c gpufilter -l tar -d 'each input is a tar archive of images'
complete -c gpufilter -l no-backup -d 'keep no backup of a file that holds more than its result'
complete -c gpufilter -l preserve-times -d 'give each output the modification time of its input'
complete -c gpufilter -s R -l recursive -d 'walk folders'
complete -c gpufilter -s T -l files-from -d 'read more inputs from a file' -r
complete -c gpufilter -s 0 -l null -d 'listed names end in NUL'
complete -c gpufilter -s n -l no-clobber -d 'skip outputs that exist'
complete -c gpufilter -s u -l update -d 'skip outputs that are up to date'
complete -c gpufilter -l min-size -d 'skip inputs smaller than WxH' -x
complete -c gpufilter -l shard -d 'do only part K/N' -x
complete -c gpufilter -l stream -d 'the input is a run of images'
complete -c gpufilter -s j -l jobs -d 'number of threads' -x
complete -c gpufilter -l dry-run -d 'print the names and write nothing'
complete -c gpufilter -l fail-fast -d 'stop at the first failure'
complete -c gpufilter -l progress -d 'show progress at once'
complete -c gpufilter -l quiet -d 'show no progress and no warnings'
complete -c gpufilter -l report -d 'write a line of JSON for each output' -r
complete -c gpufilter -s d -l device -d 'where to run' -xa 'auto cpu gpu'
complete -c gpufilter -l resident -d 'seconds to keep the GPU started' -x
complete -c gpufilter -l resident-stop -d 'end the process that keeps the GPU started'
complete -c gpufilter -l simd -d 'vector instructions on the CPU' -xa 'auto none'
complete -c gpufilter -l time -d 'print the time of each stage'
complete -c gpufilter -s v -l verbose -d 'say which device ran, and why'
complete -c gpufilter -l info -d 'describe each input'
complete -c gpufilter -l list-devices -d 'list the GPUs'
complete -c gpufilter -l self-test -d 'check the device against the reference'
complete -c gpufilter -s h -l help -d 'print a summary of the options'
complete -c gpufilter -s V -l version -d 'print the version'
