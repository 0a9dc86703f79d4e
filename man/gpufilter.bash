# bash completion for gpufilter

_gpufilter_options='
    -r --resize -c --crop -g --gaussian -b --box -s --sharpen -k --kernel -K --kernel-file
    --divisor --abs --bias --rotate --straighten --flip --transpose --trim --margin
    --median --erode --dilate --bilateral --levels --normalize --threshold --invert
    --overlay --overlay-at --overlay-width --opacity
    -m --mode -i --interp --no-upscale --gravity --background --linear --border --compat --fast
    --to-srgb --no-orient --pages --tolerant --max-pixels
    -F --format -q --quality --subsampling --progressive --optimize --lossless --compression
    --colors --no-dither --keep-palette --min-size
    --depth --channels --metadata --dpi
    -t --target-directory -o --output --in-place -R --recursive -T --files-from -0 --null
    -n --no-clobber -u --update --shard --stream -j --jobs --dry-run --fail-fast --progress
    --quiet --report --no-backup --preserve-times --include --exclude --tar --max-bytes
    -d --device --resident --resident-stop
    --simd --time -v --verbose --info --list-devices --self-test -h --help -V --version'

_gpufilter() {
    local word=$2 option=$3 words
    # bash cuts --mode=fit into three words.
    if [[ $option == = ]]; then
        option=${COMP_WORDS[COMP_CWORD - 2]}
    fi
    COMPREPLY=()
    if [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
        compopt -o default
        return
    fi

    case $option in
    -k | --kernel) words='sobel-x sobel-y sobel laplacian sharpen emboss' ;;
    --rotate) words='90 180 270' ;;
    --flip) words='h v' ;;
    -m | --mode) words='exact fit outside cover pad' ;;
    -i | --interp) words='lanczos bicubic bilinear box nearest' ;;
    --gravity | --overlay-at)
        words='center north northeast east southeast south southwest west northwest'
        ;;
    --background)
        words='white silver gray black red maroon yellow olive lime green aqua teal
            blue navy fuchsia purple transparent'
        ;;
    --border) words='replicate reflect mirror wrap zero' ;;
    --compat) words='opencv torchvision' ;;
    -F | --format) words='png jpeg pnm pbm pgm ppm pam pfm npy webp tiff gif avif jxl bmp' ;;
    --subsampling) words='420 422 444' ;;
    --compression) words='none lzw deflate zstd jpeg g4' ;;
    --depth) words='1 8 16 float' ;;
    --channels) words='gray graya rgb rgba' ;;
    --metadata) words='all none icc exif gps xmp iptc text density copyright' ;;
    --dpi) words='scale' ;;
    -d | --device) words='auto cpu gpu' ;;
    --simd) words='auto none' ;;
    -r | --resize | -c | --crop | -g | --gaussian | -b | --box | -s | --sharpen | --divisor | \
        --straighten | --margin | --median | --erode | --dilate | --bilateral | --levels | \
        --threshold | --overlay-width | --opacity | \
        --include | --exclude | --max-bytes | \
        --bias | --pages | --max-pixels | -q | --quality | --colors | --min-size | --shard | -j | --jobs)
        return
        ;;
    -t | --target-directory | -o | --output)
        compopt -o dirnames
        return
        ;;
    *)
        if [[ $word != -* ]]; then
            compopt -o default
            return
        fi
        words=$_gpufilter_options
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}

complete -F _gpufilter gpufilter
